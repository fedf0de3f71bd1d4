// Seats, tiers and settlement.
//
// When a season ends, the timer settles its cohorts a few at a time: each in one commit, with its
// members' new tiers and its task. Nobody waits for that. An ended cohort cannot change before it
// is settled, so a member's next tier can be read off it meanwhile.
#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_format.h"
#include "core/board/league/standings.h"
#include "core/board/value/board.h"
#include "core/keyspace/keyspace.h"

namespace rung {

const Board::StoredTier* Board::FindTier(std::string_view member) const {
  return past_ && past_->tiers ? past_->tiers->Find(member) : nullptr;
}

int Board::TierOf(std::string_view member) const {
  if (const Seat* seat = current_.SeatOf(member)) {
    return current_.cohorts()->at(seat->cohort).info.tier;
  }
  const StoredTier* stored = FindTier(member);
  StoredTier latest = stored != nullptr ? *stored : StoredTier{};
  for (const Season* season = past_->seasons.Before(current_);
       season != nullptr && season->info->state == SeasonState::kClosing &&
       season->number >= latest.from;
       season = past_->seasons.Before(*season)) {
    const Seat* seat = season->SeatOf(member);
    if (seat == nullptr) continue;
    const Cohort& cohort = season->cohorts()->at(seat->cohort);
    if (cohort.info.state != CohortState::kPlaying) break;
    const std::vector<CohortPlace> standings = StandingsOf(cohort, season->ladder, settings());
    keyspace().CountWork(standings.size());
    latest = {TierAfter(cohort.info.tier, ZoneOfSeat(standings, seat->place)), season->number + 1};
  }
  const uint64_t missed = current_.number - latest.from;
  const auto drop = static_cast<int>(std::min<uint64_t>(missed, settings().league->max_idle_drop));
  return std::clamp(latest.tier - drop, 1, settings().league->top_tier());
}

void Board::SetTier(std::string_view member, int tier) {
  PutTier(member, StoredTier{tier, current_.number});
  const Seat* seat = current_.SeatOf(member);
  if (seat == nullptr) return;
  const CohortInfo old = current_.cohorts()->at(seat->cohort).info;
  if (old.tier != tier) TakeSeat(member, tier, old.pool);
}

void Board::EnsureSeat(std::string_view member, std::string_view pool) {
  // Only an entry from before the board had a league lacks a seat, so this spares most lookups.
  const Cohorts* cohorts = current_.cohorts();
  if (cohorts != nullptr && cohorts->seats().size() == current_.ladder.size()) return;
  if (current_.SeatOf(member) == nullptr) TakeSeat(member, TierOf(member), pool);
}

void Board::TakeSeat(std::string_view member, int tier, std::string_view pool) {
  const Cohorts* cohorts = current_.cohorts();
  const Seat seat = cohorts == nullptr
                        ? Seat{.cohort = 1}
                        : cohorts->NextFreeSeat(tier, pool, settings().league->cohort_size);
  if (cohorts == nullptr || seat.cohort > cohorts->size()) {
    PutCohort(current_, seat.cohort, {.tier = tier, .pool = std::string(pool)});
  }
  PutSeat(current_, member, seat);
}

absl::Status Board::CheckDeletable() const {
  if (!IsSettling() || settings().close_queue().empty()) return absl::OkStatus();
  return absl::FailedPreconditionError(absl::StrFormat(
      "\"%s\" is still scheduling its cohorts' close tasks; retry in a few seconds", name()));
}

bool Board::OwesWorkDueBy(WallTime time) const {
  if (!settings().league || settings().close_queue().empty()) return false;
  return past_->seasons.OldestClosing() != nullptr ||
         (current_.info->end <= time && current_.cohorts() != nullptr);
}

void Board::SettleCohortOf(Season& season, std::string_view member) {
  const Seat* seat = &season == &current_ ? nullptr : season.SeatOf(member);
  if (seat != nullptr && season.cohorts()->at(seat->cohort).info.state == CohortState::kPlaying) {
    SettleCohort(season, seat->cohort).IgnoreError();  // The timer makes up a task that is owed.
  }
}

bool Board::HasUnsettledCohorts() const {
  const Season* season = past_->seasons.OldestClosing();
  return season != nullptr && season->cohorts() != nullptr && season->cohorts()->next_to_settle();
}

absl::Status Board::SettleSomeCohorts(Season& season) {
  Cohorts& cohorts = *season.cohorts();
  const uint64_t enough = keyspace().work() + keyspace().slice_steps();
  for (cohorts.SkipSettled(); cohorts.next_to_settle() && keyspace().work() < enough;
       cohorts.SkipSettled()) {
    // The tasks of a large league could take a full server far past its limit.
    RUNG_RETURN_IF_ERROR(keyspace().CheckOverdraft());
    RUNG_RETURN_IF_ERROR(SettleCohort(season, *cohorts.next_to_settle()));
  }
  return absl::OkStatus();
}

// Fails if the task cannot be scheduled. The members move all the same.
absl::Status Board::SettleCohort(Season& season, uint32_t number) {
  const Keyspace::TimeWork time_work(keyspace());
  const Cohort& cohort = season.cohorts()->at(number);
  const std::vector<CohortPlace> standings = StandingsOf(cohort, season.ladder, settings());
  keyspace().CountWork(1 + 3 * cohort.seats.size());

  absl::Status scheduled;
  const bool deserted = std::ranges::all_of(cohort.seats, &std::string::empty);
  if (!settings().close_queue().empty() && !deserted) {
    const std::string payload = StandingsPayload(name(), season.info->id, number, cohort.info.tier,
                                                 standings, settings().columns);
    const WallTime due = std::min(season.info->end, keyspace().now().wall);
    scheduled = ScheduleForClose(keyspace(), settings().close_queue(), payload, due).status();
  }

  CohortInfo info = cohort.info;
  if (info.state == CohortState::kPlaying) {
    info.zones.assign(cohort.seats.size(), static_cast<char>(Zone::kStay));
    for (const CohortPlace& place : standings) {
      info.zones[place.seat] = static_cast<char>(place.zone);
    }
    for (size_t seat = 0; seat < cohort.seats.size(); ++seat) {
      if (cohort.seats[seat].empty()) continue;
      const int tier = TierAfter(info.tier, static_cast<Zone>(info.zones[seat]));
      MoveToTier(cohort.seats[seat], tier, season);
    }
  }
  info.state = scheduled.ok() ? CohortState::kSettled : CohortState::kTaskOwed;
  if (info.state != cohort.info.state) PutCohort(season, number, std::move(info));
  return scheduled;
}

void Board::MoveToTier(std::string_view member, int tier, const Season& played) {
  const StoredTier* stored = FindTier(member);
  if (stored != nullptr && stored->from > played.number) return;  // Something later has decided.
  // Tier 1 needs a row only to overrule an earlier season that is still being settled.
  if (tier > 1 || &played != past_->seasons.OldestClosing()) {
    PutTier(member, StoredTier{tier, played.number + 1});
  } else if (stored != nullptr) {
    PutTier(member, std::nullopt);
  }
}

}  // namespace rung
