#include "core/board/seasons/season_history.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace rung {

Season* SeasonHistory::Named(std::string_view id) const {
  const auto found = by_id_.find(id);
  return found == by_id_.end() ? nullptr : *found;
}

Season* SeasonHistory::AtOrAfter(uint64_t number) const {
  const auto found = seasons_.lower_bound(number);
  return found == seasons_.end() ? nullptr : found->second.get();
}

Season* SeasonHistory::AtOrBefore(uint64_t number) const {
  const auto after = seasons_.upper_bound(number);
  return after == seasons_.begin() ? nullptr : std::prev(after)->second.get();
}

bool SeasonHistory::HasIdStartingWith(std::string_view prefix) const {
  const auto found = by_id_.lower_bound(prefix);
  return found != by_id_.end() && (*found)->info->id.starts_with(prefix);
}

Season& SeasonHistory::Add(Season season) {
  std::unique_ptr<Season>& added = seasons_[season.number];
  added = std::make_unique<Season>(std::move(season));
  Index(*added);
  return *added;
}

void SeasonHistory::SetInfo(Season& season, SeasonInfo info) {
  Unindex(season);
  *season.info = std::move(info);
  Index(season);
}

std::unique_ptr<Season> SeasonHistory::Take(Season& season) {
  Unindex(season);
  return std::move(seasons_.extract(season.number).mapped());
}

void SeasonHistory::Index(Season& season) {
  by_id_.insert(&season);
  if (season.info->state != SeasonState::kClosed) return;
  ++closed_count_;
  closed_below_ = std::max(closed_below_, season.number + 1);
}

void SeasonHistory::Unindex(Season& season) {
  by_id_.erase(&season);
  if (season.info->state == SeasonState::kClosed) --closed_count_;
}

}  // namespace rung
