#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "absl/container/btree_map.h"
#include "core/board/scores/season.h"

namespace rung {

// The seasons of a board that have ended and are still kept: first the closed ones, then those that
// are closing. Their numbers may have gaps. Each operation is O(log n), and a pointer to a season
// is good until that season is taken. It logs nothing.
class SeasonHistory {
 public:
  size_t size() const { return seasons_.size(); }
  size_t closed_count() const { return closed_count_; }
  // Pairs of a number and its season, oldest first.
  auto begin() { return seasons_.begin(); }
  auto end() { return seasons_.end(); }

  // Each gives null if there is none.
  Season* Named(std::string_view id);
  Season* AtOrAfter(uint64_t number);
  Season* AtOrBefore(uint64_t number);
  const Season* OldestClosing() const {
    return closed_count_ == size() ? nullptr : &seasons_.lower_bound(closed_below_)->second;
  }
  bool HasIdStartingWith(std::string_view prefix) const;

  void Add(Season season);
  void SetInfo(Season& season, SeasonInfo info);
  Season Take(Season& season);

 private:
  void Index(Season& season);
  void Unindex(const Season& season);

  std::map<uint64_t, Season> seasons_;
  absl::btree_map<std::string, Season*, std::less<>> by_id_;
  size_t closed_count_ = 0;
  uint64_t closed_below_ = 0;
};

}  // namespace rung
