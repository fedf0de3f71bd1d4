#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/functional/function_ref.h"
#include "core/container/encoding.h"
#include "core/container/sort_key.h"

namespace rung {

// Tasks in order of a time.
//
// Every task moves at least twice, and its record says where it stands. So, unlike a Ranked, this
// holds no id and hashes nothing: it is a tree of short sorted arrays. Not thread-safe.
class TaskIndex {
 public:
  struct Entry {
    auto operator<=>(const Entry&) const = default;

    uint64_t time = 0;  // From TimeToWord.
    uint64_t sequence = 0;
    uint32_t task = 0;
  };

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  // Heap memory held, roughly.
  size_t bytes() const {
    return capacity_ * sizeof(Entry) + runs_.size() * 2 * sizeof(Runs::value_type);
  }
  Encoding encoding() const { return runs_.size() > 1 ? Encoding::kBtree : Encoding::kZiplist; }

  // There must be one.
  const Entry& first() const { return runs_.begin()->second.front(); }
  const Entry& last() const { return runs_.rbegin()->second.back(); }
  // The time of the first entry, or never.
  template <typename TimePoint>
  TimePoint FirstTime() const {
    return empty() ? TimePoint::max() : WordToTime<TimePoint>(first().time);
  }
  // How many entries have this time or an earlier one, or `enough` if that is fewer. It takes a
  // step for each array, which on average is at least 24 entries and usually 64 or more.
  size_t CountThrough(uint64_t time, size_t enough = std::numeric_limits<size_t>::max()) const;
  // Visits the entries that are not below `start`, until `visit` returns false.
  void VisitFrom(const Entry& start, absl::FunctionRef<bool(const Entry&)> visit) const;
  // The first of those, for work that changes the index as it goes.
  std::optional<Entry> FirstFrom(const Entry& start) const;

  // The entry must be absent.
  void Insert(const Entry& entry);
  // The entry must be present.
  void Erase(const Entry& entry);

 private:
  using Run = std::vector<Entry>;
  using Runs = absl::btree_map<Entry, Run>;

  // Moves a run into the next, if the two have few entries between them. Returns whether it did.
  bool MergeIfSparse(Runs::iterator at);

  // No run is empty. Its key is at or above all of its entries, and below those of the next.
  Runs runs_;
  uint32_t size_ = 0;
  uint32_t capacity_ = 0;  // Of all the runs.
};

}  // namespace rung
