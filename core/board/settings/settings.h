#pragma once

#include <chrono>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>

#include "absl/status/statusor.h"
#include "core/base/time.h"
#include "core/board/settings/league_settings.h"
#include "core/board/settings/standing.h"
#include "core/calendar/calendar.h"

namespace rung {

// The numbers of these enums are part of the storage format.
enum class ScoreMode : uint8_t { kBest, kSet, kIncrement };
enum class RankStyle : uint8_t { kOrdinal, kCompetition, kDense };

struct SeasonSettings {
  static constexpr int kDefaultKeep = 10;
  static constexpr int kMaxKeep = 1000;
  static constexpr int kMaxRolling = 366;
  static constexpr std::chrono::days kMaxGrace{30};

  auto reply_fields() const { return std::tie(calendar, keep, grace, close_queue, rolling); }
  bool operator==(const SeasonSettings&) const = default;

  std::optional<Calendar> calendar;  // None: seasons end only by hand.
  int keep = kDefaultKeep;           // Closed seasons.
  Duration grace{};
  std::string close_queue;  // Empty: no task.
  int rolling = 0;          // How many seasons are also ranked together. Zero: none.
};

struct BoardSettings {
  static constexpr double kUnbounded = std::numeric_limits<double>::infinity();

  // Fails with InvalidArgument, naming the setting.
  absl::Status Validate() const;
  // Fails with FailedPrecondition if a board cannot go from these settings to `next`.
  absl::Status CheckChangeTo(const BoardSettings& next) const;

  std::string_view close_queue() const {
    return seasons ? seasons->close_queue : std::string_view();
  }
  int rolling() const { return seasons ? seasons->rolling : 0; }

  std::string Encode() const;
  static absl::StatusOr<BoardSettings> Decode(std::string_view bytes);

  auto reply_fields() const {
    return std::tie(columns.score, columns.tiebreakers, mode, rank_style, min_score, max_score,
                    seasons, league, teams);
  }
  bool operator==(const BoardSettings&) const = default;

  Columns columns;
  ScoreMode mode = ScoreMode::kBest;
  RankStyle rank_style = RankStyle::kOrdinal;
  double min_score = -kUnbounded;
  double max_score = kUnbounded;
  std::optional<SeasonSettings> seasons;
  std::optional<LeagueSettings> league;
  bool teams = false;
};

// Of a board that was never given any.
const BoardSettings& DefaultBoardSettings();
// How a plain sorted set is stored: lowest first. As a board, it is read backwards.
const BoardSettings& SortedSetAsBoard();

}  // namespace rung
