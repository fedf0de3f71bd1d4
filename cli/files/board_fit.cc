#include "cli/files/board_fit.h"

#include <algorithm>
#include <vector>

#include "cli/files/lines.h"
#include "core/board/scores/score_commands.h"

namespace rung::cli {
namespace {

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

// The settings that decide whether a board takes a score, less its bounds.
BoardSettings UnboundedSettings(const v1::Board& board, bool increments) {
  BoardSettings settings{.mode = increments ? ScoreMode::kIncrement : ScoreMode::kSet};
  settings.columns.tiebreakers.resize(board.tiebreakers_size());
  settings.teams = board.teams();
  if (board.has_league()) {  // Its rules make no difference to a score.
    settings.seasons = SeasonSettings{};
    settings.league = LeagueSettings{.tiers = {Tier{}}};
  }
  return settings;
}

using Totals = std::unordered_map<std::string, Standing>;

void PreviewRows(std::span<const ScoreRow> rows, std::string_view board,
                 const BoardSettings& settings, Totals totals) {
  for (const ScoreRow& row : rows) {
    // Only an increment can be refused for what the entry already holds.
    Standing unused;
    Standing& total = settings.mode == ScoreMode::kIncrement ? totals[row.member] : unused;
    const AddScore add{.board = board,
                       .member = row.member,
                       .score = row.score,
                       .tiebreakers = row.tiebreakers,
                       .metadata = row.metadata,
                       .pool = row.pool,
                       .team = row.team};
    const absl::StatusOr<Standing> after = PreviewScore(add, settings, total);
    if (!after.ok()) throw BadRow(row.place, std::string(after.status().message()));
    total = *after;
  }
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

void CheckRowsFit(std::span<const ScoreRow> rows, const v1::Board& board, bool increments,
                  const ScoreLookup& current_scores) {
  BoardSettings settings = UnboundedSettings(board, increments);
  if (const absl::Status status = settings.Validate(); !status.ok()) {
    throw Failure(std::string(status.message()));
  }
  // First without the bounds: looking up a member that is too long would fail, and name no row.
  PreviewRows(rows, board.name(), settings, {});
  if (!board.has_min_score() && !board.has_max_score()) return;

  if (board.has_min_score()) settings.min_score = board.min_score();
  if (board.has_max_score()) settings.max_score = board.max_score();
  Totals totals;
  if (increments) {
    for (const auto& [member, score] : current_scores()) totals[member].score = score;
  }
  PreviewRows(rows, board.name(), settings, std::move(totals));
}

}  // namespace rung::cli
