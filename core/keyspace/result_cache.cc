#include "core/keyspace/result_cache.h"

#include <functional>
#include <iterator>
#include <utility>

namespace rung {

bool ResultCache::IsRepeated(std::string_view query) {
  const uint64_t hash = std::hash<std::string_view>()(query);
  return std::exchange(recent_[hash % recent_.size()], hash >> 32) == hash >> 32;
}

void ResultCache::Put(std::string_view query, std::shared_ptr<void> result, size_t bytes,
                      SteadyTime now) {
  constexpr size_t kBookkeepingBytes = 256;
  bytes += query.size() + kBookkeepingBytes;
  Erase(query);
  while (!entries_.empty() && bytes_ + bytes > max_bytes_) Erase(entries_.front().query);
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

void ResultCache::Clear() {
  by_query_.clear();
  entries_.clear();
  bytes_ = 0;
}

}  // namespace rung
