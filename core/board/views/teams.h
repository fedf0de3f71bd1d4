#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "core/board/ladder/ladder.h"
#include "core/board/settings/decimal_sum.h"
#include "core/board/views/contributions.h"
#include "core/board/views/shares.h"
#include "core/container/string_table.h"

namespace rung {

// The shares of one season's entries, and the ranking of the teams that follows from them.
//
// A team's score is the sum of its visible shares, and its sequence is that of the latest. Both
// depend only on what is here now, so hiding a member leaves the ranking as if it had never scored.
// A team with no visible share is not ranked. It logs nothing.
class Teams {
 public:
  // A team has a score in the board's order, and no tiebreakers.
  static const Columns& ColumnsFor(Order order);

  Teams(const BoardSettings& settings, const ZiplistLimits& limits);

  Ladder& ladder() { return ladder_; }
  const Ladder& ladder() const { return ladder_; }
  size_t bytes() const;

  // The view is good until the next Set.
  std::span<const Share> SharesOf(std::string_view member) const;
  // Null for a team that is not ranked.
  const Contributions* ContributionsTo(std::string_view team) const;
  void Prefetch(std::string_view member) const;

  // Replaces all of the member's shares.
  void Set(std::string_view member, std::span<const Share> shares, bool hidden);

 private:
  struct Member {
    Shares shares;
    bool hidden = false;
  };
  struct Team {
    FixedSum total;
    uint64_t latest_sequence = 0;
    Contributions contributions;
  };

  void Count(std::string_view member, const Share& share, double replaced_amount);
  void Uncount(std::string_view member, const Share& share);
  void Rank(std::string_view name, const Team& team);
  SortKey KeyOf(double amount, uint64_t sequence) const;

  const Columns* columns_;
  StringTable<Member> members_;
  StringTable<Team> teams_;
  Ladder ladder_;
};

}  // namespace rung
