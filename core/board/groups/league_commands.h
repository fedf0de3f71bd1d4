// A member's cohort and tier.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "core/board/scores/entry.h"
#include "core/board/seasons/season.h"
#include "core/keyspace/command.h"

namespace rung {

struct GetCohort {
  static constexpr CommandInfo kInfo{"GetCohort", Role::kRead, Growth::kNone};
  struct Result {
    auto reply_fields() const { return std::tie(tier, tier_name, cohort, pool, entries, season); }

    int tier;  // Without a seat in that season: the member's tier in the current one.
    std::string tier_name;
    uint32_t cohort = 0;  // Zero without a seat.
    std::string pool;
    std::vector<BoardEntry> entries;
    std::optional<SeasonInfo> season;
  };

  void ForEachKey(KeyVisitor visit) const { visit("board", board); }
  absl::StatusOr<Result> Run(Keyspace& keyspace) const;

  std::string_view board;
  std::string_view member;
  std::string_view season;
  bool as_member = false;  // Whether a hidden member sees itself.
  bool with_times = false;
};

struct SetTier {
  static constexpr CommandInfo kInfo{"SetTier", Role::kWrite, Growth::kGrows, Auditing::kIfChanged};
  using Result = int;  // The tier that the member had.

  void ForEachKey(KeyVisitor visit) const { visit("board", board); }
  absl::StatusOr<Result> Run(Keyspace& keyspace) const;

  std::string_view board;
  std::string_view member;
  int tier = 0;
};

}  // namespace rung
