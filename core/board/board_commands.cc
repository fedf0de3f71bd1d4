#include "core/board/board_commands.h"

#include <algorithm>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "core/board/board.h"
#include "core/queue/queue.h"

namespace rung {
namespace {

constexpr size_t kDefaultListSize = 100;

BoardSummary Summarize(const Board& board) {
  return {std::string(board.name()), board.settings(), board.member_count(), board.current().info};
}

std::string_view CloseQueueOf(const BoardSettings& settings) {
  return settings.seasons ? settings.seasons->close_queue : std::string_view();
}

absl::Status CheckSettings(const BoardSettings& settings, std::string_view board,
                           Keyspace& keyspace) {
  RUNG_RETURN_IF_ERROR(settings.Validate());
  if (CloseQueueOf(settings) == board) {
    return absl::InvalidArgumentError("seasons.close_queue is the board's own name; use another");
  }
  return keyspace.Find<Queue>(CloseQueueOf(settings)).status();
}

}  // namespace

size_t BoardSummary::ReplyBytes() const {
  constexpr size_t kOtherSettingsBytes = 192;
  return kBoardReplyBytes + kOtherSettingsBytes + name.size() + CloseQueueOf(settings).size();
}

void CreateBoard::ForEachKey(KeyVisitor visit) const {
  visit("board.name", board);
  if (!CloseQueueOf(settings).empty()) visit("seasons.close_queue", CloseQueueOf(settings));
}

absl::StatusOr<CreateBoard::Result> CreateBoard::Run(Keyspace& keyspace) const {
  RUNG_RETURN_IF_ERROR(CheckSettings(settings, board, keyspace));
  RUNG_ASSIGN_OR_RETURN(Board* const existing, keyspace.Find<Board>(board));
  if (existing != nullptr && existing->settings() != settings) {
    return absl::AlreadyExistsError(absl::StrFormat(
        "the board \"%s\" exists with other settings; update it, or delete it first", board));
  }
  Board& target = existing != nullptr ? *existing : keyspace.Create<Board>(board);
  // Also for one that a score created, so that from now on it stays when it is empty.
  target.Configure(settings);
  return Result{Summarize(target), existing == nullptr};
}

absl::StatusOr<BoardSummary> GetBoard::Run(Keyspace& keyspace) const {
  RUNG_ASSIGN_OR_RETURN(const Board* found, FindExistingBoard(keyspace, board));
  return Summarize(*found);
}

void UpdateBoard::ForEachKey(KeyVisitor visit) const {
  visit("board.name", board);
  if (!close_queue.empty()) visit("seasons.close_queue", close_queue);
}

absl::StatusOr<BoardSummary> UpdateBoard::Run(Keyspace& keyspace) const {
  RUNG_ASSIGN_OR_RETURN(Board * found, FindExistingBoard(keyspace, board));
  RUNG_ASSIGN_OR_RETURN(BoardSettings next, edit(found->settings()));
  RUNG_RETURN_IF_ERROR(CheckSettings(next, board, keyspace));
  if (next.columns != found->settings().columns) {
    return absl::FailedPreconditionError(
        "order and tiebreakers cannot be changed, since that would reorder entries; create a new "
        "board");
  }
  if (found->settings().seasons && !next.seasons) {
    return absl::FailedPreconditionError(
        "seasons cannot be taken away; to stop them ending, clear seasons.calendar");
  }
  found->Configure(std::move(next));
  return Summarize(*found);
}

absl::StatusOr<ListBoards::Result> ListBoards::Run(Keyspace& keyspace) const {
  RUNG_ASSIGN_OR_RETURN(const size_t count, PageSize("page_size", page_size, kDefaultListSize));
  Result page;
  size_t bytes = 0;
  size_t seen = 0;
  for (std::string& name :
       keyspace.ListNames(Board::kType, std::max(prefix, page_token), count + 1)) {
    if (!name.starts_with(prefix)) break;
    if (seen++ == count || bytes >= reply_budget) {
      page.next_page_token = std::move(name);
      break;
    }
    const Board* found = keyspace.Find<Board>(name).value_or(nullptr);
    if (found != nullptr) bytes += page.boards.emplace_back(Summarize(*found)).ReplyBytes();
  }
  return page;
}

size_t ListBoards::ReplyBytes(const Result& page) const {
  size_t bytes = kSmallReplyBytes + page.next_page_token.size();
  for (const BoardSummary& board : page.boards) bytes += board.ReplyBytes();
  return bytes;
}

absl::StatusOr<DeleteBoard::Result> DeleteBoard::Run(Keyspace& keyspace) const {
  RUNG_ASSIGN_OR_RETURN(Board * found, FindExistingBoard(keyspace, board));
  keyspace.Drop(*found);
  return Result{};
}

absl::StatusOr<CloseSeason::Result> CloseSeason::Run(Keyspace& keyspace) const {
  RUNG_ASSIGN_OR_RETURN(Board * found, FindExistingBoard(keyspace, board));
  if (!found->settings().seasons) {
    return absl::FailedPreconditionError(
        absl::StrFormat("\"%s\" has no seasons; update it to have them first", board));
  }
  RUNG_ASSIGN_OR_RETURN(const Season* named, found->FindSeason(season));
  if (named == &found->current()) {
    found->EndSeasonNow();
    RUNG_ASSIGN_OR_RETURN(named, found->FindSeason("previous"));
  }
  return Result{*named->info, *found->current().info};
}

absl::StatusOr<ListSeasons::Result> ListSeasons::Run(Keyspace& keyspace) const {
  RUNG_ASSIGN_OR_RETURN(const size_t count, PageSize("page_size", page_size, kDefaultListSize));
  RUNG_ASSIGN_OR_RETURN(Board * found, FindExistingBoard(keyspace, board));
  uint64_t number = found->current().number;
  if (!page_token.empty() && !absl::SimpleAtoi(std::string(page_token), &number)) {
    return absl::InvalidArgumentError("page_token is not one that ListSeasons returned");
  }
  Result page;
  for (; const Season* season = found->SeasonNumbered(number); --number) {
    if (!season->info) break;
    if (page.seasons.size() == count) {
      page.next_page_token = std::to_string(number);
      break;
    }
    page.seasons.push_back({*season->info, season->ladder.visible().size()});
  }
  return page;
}

}  // namespace rung
