#include "core/keyspace/result_cache.h"

#include <iterator>
#include <utility>

namespace rung {

void ResultCache::Put(std::string_view query, std::shared_ptr<const void> result, size_t bytes,
                      SteadyTime now) {
  constexpr size_t kBookkeepingBytes = 256;
  bytes += query.size() + kBookkeepingBytes;
  Erase(query);
  while (!entries_.empty() && bytes_ + bytes > kMaxBytes) Erase(entries_.front().query);
  entries_.push_back({std::string(query), std::move(result), bytes, now + kLifetime});
  by_query_.emplace(entries_.back().query, std::prev(entries_.end()));
  bytes_ += bytes;
}

void ResultCache::Erase(std::string_view query) {
  const auto node = by_query_.extract(query);
  if (node.empty()) return;
  bytes_ -= node.mapped()->bytes;
  entries_.erase(node.mapped());
}

}  // namespace rung
