#include "core/board/scores/scoring.h"

#include <utf8cpp/utf8.h>

#include <algorithm>
#include <cmath>

#include "absl/strings/str_format.h"
#include "core/board/scores/ranking.h"

namespace rung {
namespace {

bool Increments(const AddScore& add, const BoardSettings& settings) {
  return add.mode.value_or(settings.mode) == ScoreMode::kIncrement;
}

absl::Status CheckGroupFields(const AddScore& add, const BoardSettings& settings) {
  if (!add.team.empty() && !settings.teams) return LacksOption(add.board, "teams");
  if (!add.pool.empty() && !settings.league) return LacksOption(add.board, "league");
  RUNG_RETURN_IF_ERROR(CheckBytes("team", add.team.size(), kMaxTeamNameBytes));
  RUNG_RETURN_IF_ERROR(CheckBytes("pool", add.pool.size(), LeagueSettings::kMaxPoolBytes));
  if (!settings.league) return absl::OkStatus();
  return CheckBytes("a league's member", add.member.size(), LeagueSettings::kMaxMemberBytes);
}

// Those now behind position `to`, who were ahead of position `from`.
std::vector<BoardEntry> MembersPassed(const Ranking& ranking, size_t from, size_t to, size_t limit,
                                      size_t bytes) {
  if (to >= from) return {};
  return ranking.Entries(to + 1, std::min(limit, from - to), bytes);
}

AddScore AsAddScore(const ScoreWrite& write, const Board& board) {
  return {board.name(), write.member, write.value,
          write.increment ? ScoreMode::kIncrement : ScoreMode::kSet};
}

}  // namespace

absl::Status CheckScoreFields(const AddScore& add, const BoardSettings& settings) {
  RUNG_RETURN_IF_ERROR(CheckBoardMember(add.member));
  if (std::isnan(add.score)) return absl::InvalidArgumentError("score is NaN; give a number");
  if (std::isinf(add.score)) return absl::OutOfRangeError("score is infinite; give a finite one");
  if (add.metadata) {
    RUNG_RETURN_IF_ERROR(CheckBytes("metadata", add.metadata->size(), kMaxMetadataBytes));
  }
  const size_t wanted = settings.columns.tiebreakers.size();
  if (add.tiebreakers.size() != wanted && !(add.tiebreakers.empty() && Increments(add, settings))) {
    return absl::InvalidArgumentError(
        absl::StrFormat("tiebreakers: the score has %d, but \"%s\" takes %d",
                        add.tiebreakers.size(), add.board, wanted));
  }
  if (add.passed_limit < 0 || add.passed_limit > AddScore::kMaxPassed) {
    return absl::InvalidArgumentError(absl::StrFormat("passed_limit is %d; it must be from 0 to %d",
                                                      add.passed_limit, AddScore::kMaxPassed));
  }
  const bool plain = add.team.empty() && add.pool.empty() && !settings.league;
  return plain ? absl::OkStatus() : CheckGroupFields(add, settings);
}

absl::StatusOr<std::optional<Standing>> DecideStanding(const AddScore& add,
                                                       const BoardSettings& settings,
                                                       Arithmetic arithmetic,
                                                       const std::optional<Standing>& old) {
  Standing next{add.score};
  std::ranges::copy(add.tiebreakers, next.tiebreakers.begin());
  const ScoreMode mode = add.mode.value_or(settings.mode);
  if (mode == ScoreMode::kIncrement && old) {
    RUNG_ASSIGN_OR_RETURN(next, Sum(*old, next, arithmetic));
  }
  if (next.score < settings.min_score || next.score > settings.max_score) {
    return absl::OutOfRangeError(
        absl::StrFormat("the score would be %.15g; \"%s\" takes scores from %.15g to %.15g",
                        next.score, add.board, settings.min_score, settings.max_score));
  }
  const Columns& columns = settings.columns;
  if (mode == ScoreMode::kBest && old && columns.KeyOf(next) >= columns.KeyOf(*old)) {
    return std::nullopt;
  }
  return next;
}

absl::Status CreditTeam(const AddScore& add, const BoardSettings& settings, uint64_t sequence,
                        Shares& shares) {
  return CreditScore(shares, add.team, add.score, Increments(add, settings), sequence);
}

absl::StatusOr<AddScore::Result> AddToBoard(const AddScore& add, Board& board, Season& season,
                                            size_t passed_bytes) {
  const BoardSettings& settings = board.settings();
  const Columns& columns = settings.columns;
  const Ladder& ladder = season.ladder;
  const std::optional<Ladder::Found> old = ladder.Find(add.member);
  const std::optional<Standing> before =
      old ? std::optional(columns.StandingOf(old->key)) : std::nullopt;
  RUNG_ASSIGN_OR_RETURN(const std::optional<Standing> taken,
                        DecideStanding(add, settings, Arithmetic::kDecimal, before));
  // A member's entries on one board are hidden all or none.
  if (!old) board.CatchUpWithBans(add.member);

  Shares shares;
  bool changed = !old;
  if (settings.teams && taken) {
    const std::span<const Share> old_shares = season.SharesOf(add.member);
    shares.assign(old_shares.begin(), old_shares.end());
    RUNG_RETURN_IF_ERROR(CreditTeam(add, settings, board.next_sequence(), shares));
    changed |= !std::ranges::equal(shares, old_shares);
  }

  const int64_t previous_rank = old ? ladder.RankAt(old->key, old->position) : 0;
  Ladder::Found entry = old ? *old : Ladder::Found{{.hidden = board.IsHidden(add.member)}};
  // An entry that stays where it is keeps its sequence number, and so its place among ties.
  if (taken && taken != before) entry.key = board.AsLatest(columns.KeyOf(*taken));
  if (taken && add.metadata) entry.metadata = *add.metadata;
  changed = changed || entry.key != old->key || entry.metadata != old->metadata;

  AddScore::Result result{BoardEntry(columns, entry.key, add.member, entry.metadata, previous_rank),
                          changed, previous_rank, season.CopyOfInfo(), entry.hidden};
  if (changed) {
    const size_t position = board.PutEntry(season, add.member, entry, shares);
    result.entry.rank = ladder.RankAt(entry.key, position);
    // Nobody is overtaken by a member that they cannot see.
    if (add.passed_limit > 0 && !entry.hidden) {
      const size_t from = old ? old->position : ladder.visible().size() - 1;
      result.passed =
          MembersPassed({board, season}, from, position, add.passed_limit, passed_bytes);
    }
  }
  if (settings.league && &season == &board.current()) board.EnsureSeat(add.member, add.pool);
  return result;
}

absl::StatusOr<AddScore::Result> AddToSortedSet(const AddScore& add, SortedSet& set,
                                                Keyspace& keyspace, size_t passed_bytes) {
  const std::optional<Placement> old = set.members().Locate(add.member);
  const Columns& columns = SortedSetAsBoard().columns;
  const std::optional<Standing> before =
      old ? std::optional(columns.StandingOf(old->key)) : std::nullopt;
  RUNG_ASSIGN_OR_RETURN(const std::optional<Standing> taken,
                        DecideStanding(add, DefaultBoardSettings(), Arithmetic::kBinary, before));

  const int64_t previous_rank = old ? set.size() - old->rank : 0;
  if (!taken || taken == before) {
    return AddScore::Result{BoardEntry(columns, old->key, add.member, "", previous_rank), false,
                            previous_rank};
  }
  const size_t below = set.Put(add.member, taken->score);
  AddScore::Result result{
      BoardEntry(columns, columns.KeyOf(*taken), add.member, "", set.size() - below), true,
      previous_rank};
  if (add.passed_limit > 0) {
    result.passed = MembersPassed(Ranking::Open(keyspace, add.board, "").value(),
                                  (old ? previous_rank : set.size()) - 1, result.entry.rank - 1,
                                  add.passed_limit, passed_bytes);
  }
  return result;
}

absl::StatusOr<Standing> PreviewScore(const AddScore& add, const BoardSettings& settings,
                                      const std::optional<Standing>& old) {
  RUNG_RETURN_IF_ERROR(CheckScoreFields(add, settings));
  RUNG_ASSIGN_OR_RETURN(const std::optional<Standing> taken,
                        DecideStanding(add, settings, Arithmetic::kDecimal, old));
  return taken ? *taken : *old;
}

// The writes of the sorted-set commands are scores like any other, which name no team and no pool.
absl::StatusOr<double> Board::ScoreAfter(const ScoreWrite& write, std::optional<double> old) {
  // Replies give a board's members as text. Those of AddScore arrive as text already.
  if (!utf8::is_valid(write.member)) {
    return absl::InvalidArgumentError("member is not valid UTF-8, which a board's members must be");
  }
  const std::optional<Standing> before = old ? std::optional(Standing{*old}) : std::nullopt;
  RUNG_ASSIGN_OR_RETURN(const Standing after,
                        PreviewScore(AsAddScore(write, *this), settings(), before));
  return after.score;
}

void Board::Write(const ScoreWrite& write, double /*score*/) {
  AddToBoard(AsAddScore(write, *this), *this, current(), 0).value();
}

}  // namespace rung
