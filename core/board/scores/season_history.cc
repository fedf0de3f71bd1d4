#include "core/board/scores/season_history.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace rung {

Season* SeasonHistory::Named(std::string_view id) {
  const auto found = by_id_.find(id);
  return found == by_id_.end() ? nullptr : found->second;
}

Season* SeasonHistory::AtOrAfter(uint64_t number) {
  const auto found = seasons_.lower_bound(number);
  return found == seasons_.end() ? nullptr : &found->second;
}

Season* SeasonHistory::AtOrBefore(uint64_t number) {
  const auto after = seasons_.upper_bound(number);
  return after == seasons_.begin() ? nullptr : &std::prev(after)->second;
}

bool SeasonHistory::HasIdStartingWith(std::string_view prefix) const {
  const auto found = by_id_.lower_bound(prefix);
  return found != by_id_.end() && found->first.starts_with(prefix);
}

void SeasonHistory::Add(Season season) {
  const uint64_t number = season.number;
  Index(seasons_.emplace_hint(seasons_.end(), number, std::move(season))->second);
}

void SeasonHistory::SetInfo(Season& season, SeasonInfo info) {
  Unindex(season);
  season.info = std::move(info);
  Index(season);
}

Season SeasonHistory::Take(Season& season) {
  Unindex(season);
  return std::move(seasons_.extract(season.number).mapped());
}

void SeasonHistory::Index(Season& season) {
  by_id_[season.info->id] = &season;
  if (season.info->state != SeasonState::kClosed) return;
  ++closed_count_;
  closed_below_ = std::max(closed_below_, season.number + 1);
}

void SeasonHistory::Unindex(const Season& season) {
  by_id_.erase(season.info->id);
  if (season.info->state == SeasonState::kClosed) --closed_count_;
}

}  // namespace rung
