#pragma once

#include <chrono>
#include <cstddef>
#include <list>
#include <memory>
#include <string>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "core/base/time.h"

namespace rung {

// Results that were costly to compute, kept for a short while so that a client can page through
// them. They are not logged, and any of them may be dropped at any time. Not thread-safe.
class ResultCache {
 public:
  static constexpr std::chrono::minutes kLifetime{1};
  // The oldest make way past this. The newest stays, however large.
  static constexpr size_t kMaxBytes = 128 << 20;

  size_t bytes() const { return bytes_; }

  // Null if there is none. T must be the type that was put.
  template <typename T>
  const T* Find(std::string_view query) const {
    const auto found = by_query_.find(query);
    return found == by_query_.end() ? nullptr : static_cast<const T*>(found->second->result.get());
  }
  void Put(std::string_view query, std::shared_ptr<const void> result, size_t bytes,
           SteadyTime now);
  void Erase(std::string_view query);
  void Expire(SteadyTime now) {
    while (!entries_.empty() && entries_.front().expiry <= now) Erase(entries_.front().query);
  }

 private:
  struct Entry {
    std::string query;
    std::shared_ptr<const void> result;
    size_t bytes;
    SteadyTime expiry;
  };

  std::list<Entry> entries_;  // Oldest first.
  absl::flat_hash_map<std::string_view, std::list<Entry>::iterator> by_query_;
  size_t bytes_ = 0;
};

}  // namespace rung
