#include "cli/files/board_fit.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_format.h"
#include "cli/files/lines.h"
#include "cli/text/values.h"

namespace rung::cli {
namespace {

// As stated in leaderboard.proto.
constexpr size_t kMaxMemberBytes = 64 << 10;
constexpr size_t kMaxMetadataBytes = 1 << 10;

// The first column in which two rows differ, the score being column 0.
struct Difference {
  size_t column;
  bool rises;
};

std::optional<Difference> FirstDifference(const ScoreRow& a, const ScoreRow& b) {
  if (a.score != b.score) return Difference{0, a.score < b.score};
  const auto [x, y] = std::ranges::mismatch(a.tiebreakers, b.tiebreakers);
  if (x == a.tiebreakers.end() || y == b.tiebreakers.end()) return std::nullopt;
  return Difference{1 + static_cast<size_t>(x - a.tiebreakers.begin()), *x < *y};
}

// A column named "rank" may be a player's level. Places are shared only by rows that tie, and skip
// only as far as ties and unranked rows explain. A few may be off, if the board was changing.
bool RanksArePlaces(std::span<const ScoreRow> rows) {
  std::vector<const ScoreRow*> ranked;
  for (const ScoreRow& row : rows) {
    if (row.rank != 0) ranked.push_back(&row);
  }
  std::ranges::sort(ranked, {}, &ScoreRow::rank);
  const int64_t unranked = std::ssize(rows) - std::ssize(ranked);
  size_t misfits = 0;
  int64_t sharing = 1;
  for (size_t i = 1; i < ranked.size(); ++i) {
    const int64_t step = ranked[i]->rank - ranked[i - 1]->rank;
    misfits += step == 0 ? FirstDifference(*ranked[i - 1], *ranked[i]).has_value()
                         : step > sharing + unranked;
    sharing = step == 0 ? sharing + 1 : 1;
  }
  return 4 * misfits < ranked.size();
}

// Neighbours vote, since a board that changed while it was exported has a few rows out of line.
v1::Order ImpliedOrder(std::span<const ScoreRow> rows, size_t column) {
  int64_t ascending_lead = 0;
  for (size_t i = 1; i < rows.size(); ++i) {
    const ScoreRow& a = rows[i - 1];
    const ScoreRow& b = rows[i];
    const std::optional<Difference> difference = FirstDifference(a, b);
    if (a.rank == 0 || b.rank == 0 || a.rank == b.rank) continue;
    if (!difference || difference->column != column) continue;
    ascending_lead += difference->rises == (a.rank < b.rank) ? 1 : -1;
  }
  if (ascending_lead == 0) return v1::ORDER_UNSPECIFIED;
  return ascending_lead > 0 ? v1::ORDER_ASCENDING : v1::ORDER_DESCENDING;
}

// The first tie shows whether a rank is shared, and the rank after it whether one is skipped.
v1::RankStyle ImpliedRankStyle(std::span<const ScoreRow> rows) {
  const auto tie = std::ranges::adjacent_find(
      rows, [](const ScoreRow& a, const ScoreRow& b) { return !FirstDifference(a, b); });
  if (tie == rows.end() || tie->rank == 0 || tie[1].rank != tie->rank) {
    return v1::RANK_STYLE_UNSPECIFIED;
  }
  const auto next = std::find_if(tie, rows.end(), [&](auto& row) { return row.rank != tie->rank; });
  const bool dense = next != rows.end() && next->rank - 1 == tie->rank;
  return dense ? v1::RANK_STYLE_DENSE : v1::RANK_STYLE_COMPETITION;
}

void CheckSize(const ScoreRow& row, std::string_view what, size_t bytes, size_t limit) {
  if (bytes <= limit) return;
  throw BadLine(row.line, absl::StrFormat("the %s is %s; the limit is %s", what,
                                          FormatCount(bytes, "byte"), FormatBytes(limit)));
}

void CheckTiebreakers(const ScoreRow& row, const v1::Board& board, bool increments) {
  if (std::ssize(row.tiebreakers) == board.tiebreakers_size()) return;
  if (increments && row.tiebreakers.empty()) return;
  throw BadLine(row.line, absl::StrFormat("the row has %s and the board has %d. They go in columns "
                                          "named %s and so on.",
                                          FormatCount(row.tiebreakers.size(), "tiebreaker"),
                                          board.tiebreakers_size(), TiebreakerColumn(0)));
}

void CheckBounds(const ScoreRow& row, const v1::Board& board, double result) {
  const bool low = board.has_min_score() && result < board.min_score();
  const bool high = board.has_max_score() && result > board.max_score();
  if (!low && !high) return;
  throw BadLine(row.line,
                absl::StrFormat("%s would have %s, and the board's %s score is %s",
                                Quoted(row.member), FormatScore(result), low ? "lowest" : "highest",
                                FormatScore(low ? board.min_score() : board.max_score())));
}

}  // namespace

v1::Board SettingsImpliedBy(std::span<const ScoreRow> rows) {
  const std::span<const ScoreRow> ranked = rows.first(RanksArePlaces(rows) ? rows.size() : 0);
  v1::Board board;
  board.set_order(ImpliedOrder(ranked, 0));
  for (size_t i = 0; !rows.empty() && i < rows.front().tiebreakers.size(); ++i) {
    board.add_tiebreakers(ImpliedOrder(ranked, 1 + i));
  }
  board.set_rank_style(ImpliedRankStyle(ranked));
  return board;
}

void CheckRowsFit(std::span<const ScoreRow> rows, const v1::Board& board, v1::ScoreMode mode,
                  const ScoreLookup& current_scores) {
  const bool increments =
      (mode == v1::SCORE_MODE_UNSPECIFIED ? board.mode() : mode) == v1::SCORE_MODE_INCREMENT;
  for (const ScoreRow& row : rows) {
    CheckSize(row, "member", row.member.size(), kMaxMemberBytes);
    CheckSize(row, "metadata", row.metadata.size(), kMaxMetadataBytes);
    CheckTiebreakers(row, board, increments);
  }
  if (!board.has_min_score() && !board.has_max_score()) return;

  std::unordered_map<std::string, double> totals;
  if (increments) totals = current_scores();
  for (const ScoreRow& row : rows) {
    CheckBounds(row, board, increments ? totals[row.member] += row.score : row.score);
  }
}

}  // namespace rung::cli
