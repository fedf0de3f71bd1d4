#include "core/board/moderation/moderation_commands.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "absl/strings/str_format.h"
#include "core/base/page_token.h"
#include "core/board/scores/ranking.h"
#include "core/board/scores/scoring.h"
#include "core/board/value/board.h"
#include "core/set/set.h"
#include "core/sorted_set/sorted_set.h"

namespace rung {
namespace {

constexpr size_t kDefaultHiddenPage = 100;
constexpr size_t kKeysPerEraseSlice = 128;

void EraseFrom(Board& board, std::string_view member, EraseMember::Result& tally) {
  if (const std::optional<size_t> entries = board.Forget(member)) {
    tally.entries += *entries;
    ++tally.boards;
  }
  const BoardSettings& settings = board.settings();
  if (settings.league && !settings.close_queue().empty()) tally.tasks.Add(settings.close_queue());
}

template <typename AnySet>
void EraseOrReport(AnySet& set, const EraseMember& command, EraseMember::Result& tally) {
  if (command.include_sets) {
    tally.sets += set.Erase(command.member);
  } else if (set.ScoreOf(command.member)) {
    auto& keys = tally.remaining_keys;
    keys.emplace(set.name());
    if (keys.size() > EraseMember::kMaxRemainingKeys) keys.erase(std::prev(keys.end()));
  }
}

void ScanSomeKeys(std::string_view prefix, const Keyspace& keyspace, EraseMember::Result& result) {
  size_t seen = 0;
  result.cursor = keyspace.ScanNames(result.cursor, [&](std::string_view name) {
    if (name.starts_with(prefix)) result.scanned.emplace_back(name);
    // A name that is passed over costs far less than one that is looked into.
    return ++seen < 16 * kKeysPerEraseSlice && result.scanned.size() < kKeysPerEraseSlice;
  });
}

void EraseFromSomeKeys(const EraseMember& erase, Keyspace& keyspace, EraseMember::Result& result) {
  std::vector<std::string>& names = result.scanned;
  if (names.empty()) ScanSomeKeys(erase.prefix, keyspace, result);
  // One board of many seasons can be a slice's work.
  const uint64_t enough = keyspace.work() + keyspace.slice_steps();
  for (; !names.empty() && keyspace.work() < enough; names.pop_back()) {
    Value* value = keyspace.FindAny(names.back());
    if (value == nullptr) continue;
    switch (value->type()) {
      case ValueType::kBoard:
        EraseFrom(static_cast<Board&>(*value), erase.member, result);
        break;
      case ValueType::kSortedSet:
        EraseOrReport(static_cast<SortedSet&>(*value), erase, result);
        break;
      case ValueType::kSet:
        EraseOrReport(static_cast<Set&>(*value), erase, result);
        break;
      case ValueType::kQueue:  // Its tasks may have outlasted their league.
        result.tasks.Add(value->name());
        break;
    }
  }
  result.keys_finished = result.cursor == 0 && names.empty();
}

absl::StatusOr<RemoveScore::Result> RemoveFromSortedSet(const RemoveScore& remove, SortedSet& set,
                                                        Keyspace& keyspace) {
  RUNG_ASSIGN_OR_RETURN(const Ranking ranking,
                        Ranking::Open(keyspace, remove.board, remove.season));
  RUNG_ASSIGN_OR_RETURN(const Ranking::Place place, ranking.Require(remove.board, remove.member));
  RemoveScore::Result result{ranking.EntryAt(place, remove.member)};
  set.Erase(remove.member);
  return result;
}

}  // namespace

absl::StatusOr<CorrectScore::Result> CorrectScore::Run(Keyspace& keyspace) const {
  RUNG_ASSIGN_OR_RETURN(Board * board, FindExistingBoard(keyspace, score.board));
  RUNG_ASSIGN_OR_RETURN(Season * season, board->FindSeason(score.season));
  const std::span<const Share> shares = season->SharesOf(score.member);
  if (score.team.empty() && shares.size() > 1) {
    return absl::InvalidArgumentError(absl::StrFormat(
        "the member has earned for %d teams; name the team that the corrected score counts for",
        shares.size()));
  }
  const std::string team(score.team.empty() && !shares.empty() ? shares[0].team : score.team);
  AddScore set = score;
  set.mode = ScoreMode::kSet;
  set.team = team;
  RUNG_RETURN_IF_ERROR(CheckScoreFields(set, board->settings()));
  RUNG_RETURN_IF_ERROR(Keyspace::CheckRoom(*board));
  board->SettleCohortOf(*season, set.member);
  return AddToBoard(set, *board, *season, 0);
}

absl::StatusOr<RemoveScore::Result> RemoveScore::Run(Keyspace& keyspace) const {
  RUNG_RETURN_IF_ERROR(CheckBoardMember(member));
  if (SortedSet* set = keyspace.Find<SortedSet>(board).value_or(nullptr)) {
    return RemoveFromSortedSet(*this, *set, keyspace);
  }
  RUNG_ASSIGN_OR_RETURN(Board * found, FindExistingBoard(keyspace, board));
  RUNG_ASSIGN_OR_RETURN(Season * named, found->FindSeason(season));
  const std::optional<Ladder::Found> entry = named->ladder.Find(member);
  if (!entry) return NoSuchEntry(board);

  Result result{BoardEntry(found->settings().columns, entry->key, member, entry->metadata,
                           named->ladder.RankAt(entry->key, entry->position)),
                named->CopyOfInfo()};
  found->RemoveEntry(*named, member);
  return result;
}

absl::StatusOr<bool> SetHidden::Run(Keyspace& keyspace) const {
  RUNG_RETURN_IF_ERROR(CheckBoardMember(member));
  RUNG_ASSIGN_OR_RETURN(Board * found, FindExistingBoard(keyspace, board));
  keyspace.ClearCaches();  // So that no later page lists the member.
  return found->SetHiddenMark(member, hidden);
}

absl::StatusOr<ListHiddenMembers::Result> ListHiddenMembers::Run(Keyspace& keyspace) const {
  RUNG_ASSIGN_OR_RETURN(const size_t count, PageSize("page_size", page_size, kDefaultHiddenPage));
  RUNG_ASSIGN_OR_RETURN(const Board* found, FindExistingBoard(keyspace, board));
  const Listing listing("ListHiddenMembers", board);
  RUNG_ASSIGN_OR_RETURN(const std::string from, listing.PositionOf(page_token));
  const Ranked& hidden = found->hidden_marks();

  Result page;
  size_t bytes = 0;
  hidden.Visit(hidden.CountBelow({}, from), count + 1, Direction::kForward,
               [&](const RankedItem& item) {
                 bytes += ReplySize(item.member);
                 if (page.members.size() == count || bytes > reply_budget) {
                   page.next_page_token = listing.TokenFor(item.member);
                   return false;
                 }
                 page.members.emplace_back(item.member);
                 return true;
               });
  return page;
}

absl::StatusOr<EraseMember::Result> EraseMember::Run(Keyspace& keyspace) const {
  RUNG_RETURN_IF_ERROR(CheckBoardMember(member));
  keyspace.ClearCaches();  // So that no later page lists the member.
  Result result = progress;
  // Queues wait until the keys are done, since many boards may share one, but not without limit.
  const bool tasks_can_wait =
      !result.tasks.is_within_queue() && result.tasks.queues_left() < kKeysPerEraseSlice;
  if (!result.keys_finished && tasks_can_wait) {
    EraseFromSomeKeys(*this, keyspace, result);
  } else {
    result.tasks.EraseSome(keyspace, member, prefix);
  }
  if (result.keys_finished && result.tasks.queues_left() == 0) {
    result.replies.EraseSome(keyspace, member);
  }
  const bool first = !std::exchange(result.started, true);
  if (first || result.replies.finished()) RecordErasure(keyspace, member, prefix, include_sets);
  return result;
}

}  // namespace rung
