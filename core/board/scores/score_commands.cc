#include "core/board/scores/score_commands.h"

#include <utf8cpp/utf8.h>

#include <algorithm>
#include <cmath>
#include <tuple>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "absl/strings/str_format.h"
#include "core/base/reason.h"
#include "core/board/scores/board.h"
#include "core/queue/tasks/lease_commands.h"
#include "core/sorted_set/sorted_set.h"

namespace rung {
namespace {

// No less than the reply to one score will take, for before there is a result to measure.
size_t ScoreReplyBytes(size_t member_bytes, size_t metadata_bytes) {
  return member_bytes + metadata_bytes + 128;
}

// Where a score goes: a season of a board, a sorted set, or a board that is yet to be created.
struct Target {
  const BoardSettings& settings() const {
    return board != nullptr ? board->settings() : DefaultBoardSettings();
  }
  Arithmetic arithmetic() const {
    return sorted_set != nullptr ? Arithmetic::kBinary : Arithmetic::kDecimal;
  }

  Board* board = nullptr;
  Season* season = nullptr;
  SortedSet* sorted_set = nullptr;
};

absl::StatusOr<Target> TargetOf(const AddScore& add, Keyspace& keyspace) {
  Value* value = keyspace.FindAny(add.board);
  if (value != nullptr && value->type() == Board::kType) {
    Board& board = *static_cast<Board*>(value);
    const absl::StatusOr<Season*> season = board.FindSeason(add.season);
    if (!season.ok()) return absl::FailedPreconditionError(season.status().message());
    if (board.TakesScores(**season)) return Target{&board, *season};
    return absl::FailedPreconditionError(
        absl::StrFormat("season %s of \"%s\" takes no more scores; the current one is %s",
                        (*season)->info->id, add.board, board.current().info->id));
  }
  if (value != nullptr && value->type() != SortedSet::kType) {
    return WrongType(*value, TypeName(Board::kType));
  }
  RUNG_RETURN_IF_ERROR(CheckNoSeason(add.board, add.season));
  return Target{.sorted_set = static_cast<SortedSet*>(value)};
}

absl::Status CheckFields(const AddScore& add, const BoardSettings& settings) {
  RUNG_RETURN_IF_ERROR(CheckBoardMember(add.member));
  if (std::isnan(add.score)) return absl::InvalidArgumentError("score is NaN; give a number");
  if (std::isinf(add.score)) return absl::OutOfRangeError("score is infinite; give a finite one");
  if (add.metadata) {
    RUNG_RETURN_IF_ERROR(CheckBytes("metadata", add.metadata->size(), kMaxMetadataBytes));
  }
  const size_t wanted = settings.columns.tiebreakers.size();
  if (add.tiebreakers.size() != wanted &&
      !(add.tiebreakers.empty() && add.mode.value_or(settings.mode) == ScoreMode::kIncrement)) {
    return absl::InvalidArgumentError(
        absl::StrFormat("tiebreakers: the score has %d, but \"%s\" takes %d",
                        add.tiebreakers.size(), add.board, wanted));
  }
  return absl::OkStatus();
}

// All that can be checked without looking at the member's entry.
absl::Status CheckScore(const AddScore& add, const Target& target) {
  RUNG_RETURN_IF_ERROR(CheckFields(add, target.settings()));
  if (target.sorted_set != nullptr && add.metadata && !add.metadata->empty()) {
    return absl::FailedPreconditionError(
        absl::StrFormat("\"%s\" is a plain sorted set, which holds no metadata", add.board));
  }
  if (target.sorted_set != nullptr) return Keyspace::CheckRoom(*target.sorted_set);
  return target.board != nullptr ? Keyspace::CheckRoom(*target.board) : absl::OkStatus();
}

// The member's new standing, or none if the score is not taken because it is no better.
absl::StatusOr<std::optional<Standing>> Decide(const AddScore& add, const BoardSettings& settings,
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

absl::StatusOr<AddScore::Result> AddToBoard(const AddScore& add, Board& board, Season& season) {
  const Columns& columns = board.settings().columns;
  const Ladder& ladder = season.ladder;
  const std::optional<Ladder::Found> old = ladder.Find(add.member);
  const std::optional<Standing> before =
      old ? std::optional(columns.StandingOf(old->key)) : std::nullopt;
  RUNG_ASSIGN_OR_RETURN(const std::optional<Standing> taken,
                        Decide(add, board.settings(), Arithmetic::kDecimal, before));

  const int64_t previous_rank = old ? ladder.RankAt(old->key, old->position) : 0;
  Ladder::Found entry = old ? *old : Ladder::Found{{.hidden = board.IsHidden(add.member)}};
  // An entry that stays where it is keeps its sequence number, and so its place among ties.
  if (taken && taken != before) entry.key = board.AsLatest(columns.KeyOf(*taken));
  if (taken && add.metadata) entry.metadata = *add.metadata;
  const bool changed = !old || entry.key != old->key || entry.metadata != old->metadata;

  AddScore::Result result{BoardEntry(columns, entry.key, add.member, entry.metadata, previous_rank),
                          changed, previous_rank, season.info, entry.hidden};
  if (changed) {
    result.entry.rank = ladder.RankAt(entry.key, board.PutEntry(season, add.member, entry));
  }
  return result;
}

AddScore AsAddScore(const ScoreWrite& write, const Board& board) {
  return {board.name(), write.member, write.value,
          write.increment ? ScoreMode::kIncrement : ScoreMode::kSet};
}

absl::StatusOr<AddScore::Result> AddToSortedSet(const AddScore& add, SortedSet& set) {
  const std::optional<Placement> old = set.members().Locate(add.member);
  const Columns& columns = SortedSetAsBoard().columns;
  const std::optional<Standing> before =
      old ? std::optional(columns.StandingOf(old->key)) : std::nullopt;
  RUNG_ASSIGN_OR_RETURN(const std::optional<Standing> taken,
                        Decide(add, DefaultBoardSettings(), Arithmetic::kBinary, before));

  const int64_t previous_rank = old ? set.size() - old->rank : 0;
  if (!taken || taken == before) {
    return AddScore::Result{BoardEntry(columns, old->key, add.member, "", previous_rank), false,
                            previous_rank};
  }
  const size_t below = set.Put(add.member, taken->score);
  return AddScore::Result{
      BoardEntry(columns, columns.KeyOf(*taken), add.member, "", set.size() - below), true,
      previous_rank};
}

absl::StatusOr<AddScore::Result> AddTo(const Target& target, const AddScore& add,
                                       Keyspace& keyspace) {
  if (target.board != nullptr) return AddToBoard(add, *target.board, *target.season);
  if (target.sorted_set != nullptr) return AddToSortedSet(add, *target.sorted_set);
  Board& board = keyspace.Create<Board>(add.board);
  return AddToBoard(add, board, board.current());
}

// Plays scores through in order without changing anything, to find any that would be refused.
class Rehearsal {
 public:
  explicit Rehearsal(size_t scores) { entries_.reserve(scores); }

  absl::Status Try(const AddScore& add, Keyspace& keyspace) {
    RUNG_ASSIGN_OR_RETURN(const Target target, TargetOf(add, keyspace));
    RUNG_RETURN_IF_ERROR(CheckScore(add, target));
    const auto [slot, is_first] = entries_.try_emplace({add.board, target.season, add.member});
    Entry& entry = slot->second;
    if (is_first) entry = Stored(target, add.member);

    RUNG_ASSIGN_OR_RETURN(const std::optional<Standing> taken,
                          Decide(add, target.settings(), target.arithmetic(), entry.standing));
    if (taken) entry.standing = taken;
    if (taken && add.metadata) entry.metadata_bytes = add.metadata->size();
    reply_bytes_ += ScoreReplyBytes(add.member.size(), entry.metadata_bytes);
    return absl::OkStatus();
  }

  size_t reply_bytes() const { return reply_bytes_; }

 private:
  struct Entry {
    std::optional<Standing> standing;
    size_t metadata_bytes = 0;
  };

  static Entry Stored(const Target& target, std::string_view member) {
    if (target.sorted_set != nullptr) {
      if (const auto score = target.sorted_set->ScoreOf(member)) return {Standing{*score}};
    } else if (target.board != nullptr) {
      if (const auto found = target.season->ladder.Find(member)) {
        return {target.settings().columns.StandingOf(found->key), found->metadata.size()};
      }
    }
    return {};
  }

  absl::flat_hash_map<std::tuple<std::string_view, const Season*, std::string_view>, Entry>
      entries_;
  size_t reply_bytes_ = 0;
};

// Call before each of `scores` in turn: now and then it loads what the next few will touch.
void PrefetchFrom(size_t next, const std::vector<AddScore>& scores, const Keyspace& keyspace) {
  if (next % kPrefetchWindow != 0) return;
  absl::InlinedVector<Hint, kPrefetchWindow> hints;
  for (size_t i = next; i < std::min(next + kPrefetchWindow, scores.size()); ++i) {
    hints.push_back(scores[i].hint());
  }
  keyspace.Prefetch(hints);
}

absl::Status Rehearse(const std::vector<AddScore>& scores, size_t reply_budget,
                      Keyspace& keyspace) {
  // Catching up can close a season and so create a queue: let it all happen before anything is
  // read.
  for (const AddScore& add : scores) keyspace.FindAny(add.board);

  Rehearsal rehearsal(scores.size());
  for (size_t i = 0; i < scores.size(); ++i) {
    PrefetchFrom(i, scores, keyspace);
    if (const absl::Status status = rehearsal.Try(scores[i], keyspace); !status.ok()) {
      return WithMessage(status, absl::StrFormat("scores[%d]: %s", i, status.message()));
    }
  }
  RUNG_RETURN_IF_ERROR(
      CheckBytes("the reply to these scores", rehearsal.reply_bytes(), kReplyBudgetBytes));
  if (rehearsal.reply_bytes() <= reply_budget) return absl::OkStatus();
  return ErrorFor(Reason::kRequestFull,
                  "the batch's reply is too full for these scores; send them again");
}

}  // namespace

// The writes of the sorted-set commands are scores like any other.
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
  AddToBoard(AsAddScore(write, *this), *this, current()).value();
}

absl::StatusOr<Standing> PreviewScore(const AddScore& add, const BoardSettings& settings,
                                      const std::optional<Standing>& old) {
  RUNG_RETURN_IF_ERROR(CheckFields(add, settings));
  RUNG_ASSIGN_OR_RETURN(const std::optional<Standing> taken,
                        Decide(add, settings, Arithmetic::kDecimal, old));
  return taken ? *taken : *old;
}

absl::StatusOr<AddScore::Result> AddScore::Run(Keyspace& keyspace) const {
  RUNG_ASSIGN_OR_RETURN(const Target target, TargetOf(*this, keyspace));
  RUNG_RETURN_IF_ERROR(CheckScore(*this, target));
  return AddTo(target, *this, keyspace);
}

void AddScores::ForEachKey(KeyVisitor visit) const {
  for (const AddScore& add : scores) visit("scores.board", add.board);
  if (ack) visit("ack", ack->queue);
}

absl::StatusOr<AddScores::Result> AddScores::Run(Keyspace& keyspace) const {
  RUNG_RETURN_IF_ERROR(CheckCount("scores", scores.size(), kMaxBatchOperations));
  RUNG_RETURN_IF_ERROR(Rehearse(scores, reply_budget, keyspace));
  if (ack) {
    RUNG_RETURN_IF_ERROR(CheckToken(keyspace, *ack));
    FinishTask(keyspace, *ack);
  }
  Result results;
  results.reserve(scores.size());
  for (const AddScore& add : scores) {
    PrefetchFrom(results.size(), scores, keyspace);
    results.push_back(AddTo(TargetOf(add, keyspace).value(), add, keyspace).value());
  }
  return results;
}

}  // namespace rung
