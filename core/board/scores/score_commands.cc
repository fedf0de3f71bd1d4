#include "core/board/scores/score_commands.h"

#include <algorithm>
#include <memory>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "absl/strings/str_format.h"
#include "core/base/reason.h"
#include "core/board/rules/templates.h"
#include "core/board/scores/scoring.h"

namespace rung {
namespace {

// No less than the reply to one score will take, for before there is a result to measure.
size_t ScoreReplyBytes(size_t member_bytes, size_t metadata_bytes) {
  return member_bytes + metadata_bytes + 128;
}

// Where a score goes: a season of a board, a sorted set, or a board that is yet to be created.
struct Target {
  const BoardSettings& settings() const {
    if (board != nullptr) return board->settings();
    return from_template ? *from_template : DefaultBoardSettings();
  }
  Arithmetic arithmetic() const {
    return sorted_set != nullptr ? Arithmetic::kBinary : Arithmetic::kDecimal;
  }

  Board* board = nullptr;
  Season* season = nullptr;
  SortedSet* sorted_set = nullptr;
  std::unique_ptr<BoardSettings> from_template;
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
  Target target{.sorted_set = static_cast<SortedSet*>(value)};
  if (value == nullptr) {
    RUNG_ASSIGN_OR_RETURN(target.from_template,
                          SettingsForNewBoard(keyspace.templates(), add.board));
  }
  RUNG_RETURN_IF_ERROR(CheckFirstSeason(keyspace, add.board, target.settings(), add.season));
  return target;
}

absl::Status CheckScore(const AddScore& add, const Target& target) {
  RUNG_RETURN_IF_ERROR(CheckScoreFields(add, target.settings()));
  if (target.sorted_set != nullptr && add.metadata && !add.metadata->empty()) {
    return absl::FailedPreconditionError(
        absl::StrFormat("\"%s\" is a plain sorted set, which holds no metadata", add.board));
  }
  if (target.sorted_set != nullptr) return Keyspace::CheckRoom(*target.sorted_set);
  return target.board != nullptr ? Keyspace::CheckRoom(*target.board) : absl::OkStatus();
}

absl::StatusOr<AddScore::Result> AddToNewBoard(const AddScore& add, const Target& target,
                                               Keyspace& keyspace) {
  // A board with settings stays when it is empty, so a score that is refused must not create one.
  Shares shares;
  RUNG_RETURN_IF_ERROR(PreviewScore(add, target.settings(), std::nullopt).status());
  RUNG_RETURN_IF_ERROR(CreditTeam(add, target.settings(), 0, shares));
  Board& board = keyspace.Create<Board>(add.board);
  if (target.from_template) board.Configure(*target.from_template);
  return AddToBoard(add, board, board.current(), 0);
}

absl::StatusOr<AddScore::Result> AddTo(const Target& target, const AddScore& add,
                                       Keyspace& keyspace, size_t passed_bytes) {
  if (add.passed_limit > 0) keyspace.CountWork(add.passed_limit);
  if (target.board != nullptr) return AddToBoard(add, *target.board, *target.season, passed_bytes);
  if (target.sorted_set == nullptr) return AddToNewBoard(add, target, keyspace);
  return AddToSortedSet(add, *target.sorted_set, keyspace, passed_bytes);
}

// Plays scores through in order without changing anything, to find any that would be refused.
class Rehearsal {
 public:
  explicit Rehearsal(size_t scores) { entries_.reserve(scores); }

  absl::Status Try(const AddScore& add, Keyspace& keyspace) {
    RUNG_ASSIGN_OR_RETURN(const Target target, TargetOf(add, keyspace));
    RUNG_RETURN_IF_ERROR(CheckScore(add, target));
    const Key key{add.board, target.season, add.member};
    const auto [slot, is_first] = entries_.try_emplace(key);
    Entry& entry = slot->second;
    if (is_first) entry = Stored(target, add.member);

    RUNG_ASSIGN_OR_RETURN(
        const std::optional<Standing> taken,
        DecideStanding(add, target.settings(), target.arithmetic(), entry.standing));
    if (taken) entry.standing = taken;
    if (taken && add.metadata) entry.metadata_bytes = add.metadata->size();
    reply_bytes_ += ScoreReplyBytes(add.member.size(), entry.metadata_bytes);
    if (!taken || !target.settings().teams) return absl::OkStatus();
    return CreditTeam(add, target.settings(), 0, SharesOf(key, target, add.member));
  }

  size_t reply_bytes() const { return reply_bytes_; }

 private:
  using Key = std::tuple<std::string_view, const Season*, std::string_view>;  // The last: a member.
  struct Entry {
    std::optional<Standing> standing;
    size_t metadata_bytes = 0;
  };

  static Entry Stored(const Target& target, std::string_view member) {
    if (target.sorted_set != nullptr) {
      if (const auto score = target.sorted_set->ScoreOf(member)) return {Standing{*score}};
    } else if (target.board != nullptr) {
      if (const auto found = target.season->ladder.Get(member)) {
        return {target.settings().columns.StandingOf(found->key), found->metadata.size()};
      }
    }
    return {};
  }

  Shares& SharesOf(const Key& key, const Target& target, std::string_view member) {
    const auto [slot, is_first] = shares_.try_emplace(key);
    if (is_first && target.season != nullptr) {
      const std::span<const Share> stored = target.season->SharesOf(member);
      slot->second.assign(stored.begin(), stored.end());
    }
    return slot->second;
  }

  absl::flat_hash_map<Key, Entry> entries_;
  absl::flat_hash_map<Key, Shares> shares_;
  size_t reply_bytes_ = 0;
};

// Call before each of `scores` in turn: now and then it loads what the next few will touch.
void PrefetchFrom(size_t next, std::span<const AddScore> scores, const Keyspace& keyspace) {
  if (next % kPrefetchWindow != 0) return;
  absl::InlinedVector<Hint, kPrefetchWindow> hints;
  for (size_t i = next; i < std::min(next + kPrefetchWindow, scores.size()); ++i) {
    hints.push_back(scores[i].hint());
  }
  keyspace.Prefetch(hints);
}

}  // namespace

absl::StatusOr<AddScore::Result> AddScore::Run(Keyspace& keyspace) const {
  RUNG_ASSIGN_OR_RETURN(const Target target, TargetOf(*this, keyspace));
  RUNG_RETURN_IF_ERROR(CheckScore(*this, target));
  return AddTo(target, *this, keyspace, kMaxPassedBytes);
}

absl::StatusOr<size_t> AddScores::Check(Keyspace& keyspace, size_t budget) const {
  RUNG_RETURN_IF_ERROR(CheckCount("scores", scores.size(), kMaxBatchOperations));
  // Catching up can close a season or settle a cohort, and so create a queue: let it all happen
  // before anything is read.
  for (const AddScore& add : scores) {
    Value* value = keyspace.FindAny(add.board);
    if (value == nullptr || value->type() != Board::kType) continue;
    static_cast<Board*>(value)->CatchUpWithBans(add.member);
  }

  Rehearsal rehearsal(scores.size());
  for (size_t i = 0; i < scores.size(); ++i) {
    PrefetchFrom(i, scores, keyspace);
    if (const absl::Status status = rehearsal.Try(scores[i], keyspace); !status.ok()) {
      return WithMessage(status, absl::StrFormat("scores[%d]: %s", i, status.message()));
    }
  }
  RUNG_RETURN_IF_ERROR(
      CheckBytes("the reply to these scores", rehearsal.reply_bytes(), kReplyBudgetBytes));
  if (rehearsal.reply_bytes() <= budget) return budget - rehearsal.reply_bytes();
  return ErrorFor(Reason::kRequestFull,
                  "the batch's reply is too full for these scores; send them again");
}

AddScores::Result AddScores::Apply(Keyspace& keyspace, size_t spare_bytes) const {
  Result results;
  results.reserve(scores.size());
  for (const AddScore& add : scores) {
    PrefetchFrom(results.size(), scores, keyspace);
    results.push_back(AddTo(TargetOf(add, keyspace).value(), add, keyspace, spare_bytes).value());
    for (const BoardEntry& passed : results.back().passed) spare_bytes -= ReplySize(passed);
  }
  return results;
}

void AddScores::ForEachKey(KeyVisitor visit) const {
  for (const AddScore& add : scores) visit("scores.board", add.board);
}

absl::StatusOr<AddScores::Result> AddScores::Run(Keyspace& keyspace) const {
  RUNG_ASSIGN_OR_RETURN(const size_t spare_bytes, Check(keyspace, reply_budget));
  return Apply(keyspace, spare_bytes);
}

}  // namespace rung
