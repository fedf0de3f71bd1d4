#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "absl/container/btree_map.h"
#include "absl/container/btree_set.h"
#include "core/board/seasons/season.h"

namespace rung {

// The seasons of a board that have ended and are still kept: first the closed ones, then those that
// are closing. Their numbers may have gaps. Each operation is O(log n), and a pointer to a season
// is good until that season is taken. It logs nothing.
class SeasonHistory {
 public:
  size_t size() const { return seasons_.size(); }
  size_t closed_count() const { return closed_count_; }
  // Pairs of a number and a pointer to its season, oldest first.
  auto begin() const { return seasons_.begin(); }
  auto end() const { return seasons_.end(); }

  // Each gives null if there is none.
  Season* Named(std::string_view id) const;
  Season* AtOrAfter(uint64_t number) const;
  Season* AtOrBefore(uint64_t number) const;
  Season* Before(const Season& season) const {
    return season.number == 0 ? nullptr : AtOrBefore(season.number - 1);
  }
  Season* OldestClosing() const {
    return closed_count_ == size() ? nullptr : AtOrAfter(closed_below_);
  }
  bool HasIdStartingWith(std::string_view prefix) const;

  Season& Add(Season season);
  void SetInfo(Season& season, SeasonInfo info);
  std::unique_ptr<Season> Take(Season& season);

 private:
  struct ById {
    using is_transparent = void;

    static std::string_view IdOf(std::string_view id) { return id; }
    static std::string_view IdOf(const Season* season) { return season->info->id; }
    template <typename A, typename B>
    bool operator()(const A& a, const B& b) const {
      return IdOf(a) < IdOf(b);
    }
  };

  void Index(Season& season);
  void Unindex(Season& season);

  absl::btree_map<uint64_t, std::unique_ptr<Season>> seasons_;
  absl::btree_set<Season*, ById> by_id_;
  size_t closed_count_ = 0;
  uint64_t closed_below_ = 0;
};

}  // namespace rung
