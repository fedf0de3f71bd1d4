#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>

#include "absl/container/inlined_vector.h"
#include "core/base/time.h"
#include "core/board/league/cohorts.h"
#include "core/board/settings/standing.h"

namespace rung {

inline constexpr size_t kMaxMetadataBytes = 1 << 10;

// A member's place on a board, as replies show it.
struct BoardEntry {
  BoardEntry(const Columns& columns, const SortKey& key, std::string_view member,
             std::string_view metadata, int64_t rank)
      : member(member), score(columns.ScoreOf(key)), rank(rank) {
    for (size_t i = 0; i < columns.tiebreakers.size(); ++i) {
      tiebreakers.push_back(columns.TiebreakerOf(key, i));
    }
    if (!metadata.empty()) this->metadata = metadata;
  }

  auto reply_fields() const {
    return std::tie(member, score, rank, tiebreakers, metadata, group_rank, zone, update_time);
  }
  bool operator==(const BoardEntry&) const = default;

  std::string member;
  double score;
  int64_t rank;
  absl::InlinedVector<int64_t, kMaxTiebreakers> tiebreakers;
  std::string metadata;
  int64_t group_rank = 0;
  std::optional<Zone> zone;
  std::optional<WallTime> update_time;
};

// Which of a board's rankings a read sees.
enum class View : uint8_t { kMembers, kTeams, kRolling };

struct ReadOptions {
  View view = View::kMembers;
  bool with_times = false;  // Whether entries have their update_time.
};

}  // namespace rung
