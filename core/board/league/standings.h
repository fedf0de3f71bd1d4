// A cohort's order, and who goes up and down. A cohort is small, so it is ranked when it is read.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/board/ladder/ladder.h"
#include "core/board/league/cohorts.h"

namespace rung {

// The view is good until the cohort changes.
struct CohortPlace {
  std::string_view member;
  SortKey key;
  uint32_t seat;
  int64_t rank;  // In the board's style.
  Zone zone;
};

// The cohort's visible members, best first, and `also_shown` even if it is hidden. The zones of a
// settled cohort are those that it was settled with.
std::vector<CohortPlace> StandingsOf(const Cohort& cohort, const Ladder& entries,
                                     const BoardSettings& settings,
                                     std::string_view also_shown = {});

// The zone of a seat in `standings`. A member that is not among them stays.
Zone ZoneOfSeat(const std::vector<CohortPlace>& standings, uint32_t seat);

// The tier that a member of `tier` goes to.
inline int TierAfter(int tier, Zone zone) {
  return zone == Zone::kPromote ? tier + 1 : zone == Zone::kDemote ? tier - 1 : tier;
}

// The JSON payload of the cohort's close task.
std::string StandingsPayload(std::string_view board, std::string_view season, uint32_t cohort,
                             int tier, const std::vector<CohortPlace>& standings,
                             const Columns& columns);

// Empty if the payload is not such a one.
std::vector<std::string> MembersInStandings(std::string_view payload);

// Finds one member in such payloads, if they are of a board under `prefix`.
class StandingsEditor {
 public:
  StandingsEditor(std::string_view member, std::string_view prefix);

  // None if the member is not in it. The others keep their ranks.
  std::optional<std::string> WithoutMember(std::string_view payload) const;

 private:
  std::string payload_start_;
  std::string place_start_;
};

}  // namespace rung
