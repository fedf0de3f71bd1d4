#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <string>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "core/base/time.h"

namespace rung {

// Results that were costly to compute, kept for a short while for those who ask again. They are
// not logged, and any of them may be dropped at any time. Not thread-safe.
class ResultCache {
 public:
  static constexpr std::chrono::minutes kLifetime{1};

  // The oldest results make way past `max_bytes`. The newest stays, however large.
  explicit ResultCache(size_t max_bytes) : max_bytes_(max_bytes) {}

  size_t bytes() const { return bytes_; }

  // Null if there is none. T must be the type that was put.
  template <typename T>
  T* Find(std::string_view query) {
    const auto found = by_query_.find(query);
    return found == by_query_.end() ? nullptr : static_cast<T*>(found->second->result.get());
  }
  // Whether it was asked about the same query a short while ago. Keeping only such results spares
  // the cache a stream of those that nobody reads twice.
  bool IsRepeated(std::string_view query);
  void Put(std::string_view query, std::shared_ptr<void> result, size_t bytes, SteadyTime now);
  void Erase(std::string_view query);
  void Clear();
  void Expire(SteadyTime now) {
    while (!entries_.empty() && entries_.front().expiry <= now) Erase(entries_.front().query);
  }

 private:
  struct Entry {
    std::string query;
    std::shared_ptr<void> result;
    size_t bytes;
    SteadyTime expiry;
  };

  const size_t max_bytes_;
  std::array<uint32_t, 1024> recent_{};  // Hashes of queries.
  std::list<Entry> entries_;             // Oldest first.
  absl::flat_hash_map<std::string_view, std::list<Entry>::iterator> by_query_;
  size_t bytes_ = 0;
};

}  // namespace rung
