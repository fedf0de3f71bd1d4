#include "core/board/management/board_commands.h"

#include <algorithm>

#include "absl/strings/str_format.h"
#include "core/base/bytes.h"
#include "core/base/page_token.h"
#include "core/base/reason.h"
#include "core/board/management/convert.h"
#include "core/board/value/board.h"
#include "core/queue/tasks/queue.h"

namespace rung {
namespace {

constexpr size_t kDefaultListSize = 100;

BoardSummary Summarize(const Board& board) {
  return {std::string(board.name()), board.settings(), board.member_count(),
          board.current().CopyOfInfo()};
}

absl::Status CheckSettings(const BoardSettings& settings, std::string_view board,
                           Keyspace& keyspace) {
  RUNG_RETURN_IF_ERROR(settings.Validate());
  if (settings.close_queue() == board) {
    return absl::InvalidArgumentError("seasons.close_queue is the board's own name; use another");
  }
  return keyspace.Find<Queue>(settings.close_queue()).status();
}

}  // namespace

void CreateBoard::ForEachKey(KeyVisitor visit) const {
  visit("board.name", board);
  if (!settings.close_queue().empty()) visit("seasons.close_queue", settings.close_queue());
}

absl::StatusOr<CreateBoard::Result> CreateBoard::Run(Keyspace& keyspace) const {
  RUNG_RETURN_IF_ERROR(CheckSettings(settings, board, keyspace));
  if (const SortedSet* set = keyspace.Find<SortedSet>(board).value_or(nullptr); set && convert) {
    RUNG_ASSIGN_OR_RETURN(const Board* converted, ConvertToBoard(*set, settings, keyspace));
    return Result{Summarize(*converted), true};
  }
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

absl::StatusOr<UpdateBoard::Result> UpdateBoard::Run(Keyspace& keyspace) const {
  RUNG_ASSIGN_OR_RETURN(Board * found, FindExistingBoard(keyspace, board));
  RUNG_ASSIGN_OR_RETURN(BoardSettings next, edit(found->settings()));
  RUNG_RETURN_IF_ERROR(CheckSettings(next, board, keyspace));
  RUNG_RETURN_IF_ERROR(found->settings().CheckChangeTo(next));
  if (next.league != found->settings().league && found->has_closing_season()) {
    return absl::FailedPreconditionError(
        "league cannot change while a season is closing, since its outcome depends on the rules; "
        "retry once it has closed");
  }
  RUNG_ASSIGN_OR_RETURN(const bool ready, found->PrepareFor(next, is_first_slice));
  if (!ready) return Result{Summarize(*found), false};
  found->Configure(std::move(next));
  return Result{Summarize(*found), true};
}

absl::StatusOr<ListBoards::Result> ListBoards::Run(Keyspace& keyspace) const {
  RUNG_ASSIGN_OR_RETURN(const size_t count, PageSize("page_size", page_size, kDefaultListSize));
  const Listing listing("ListBoards", prefix);
  RUNG_ASSIGN_OR_RETURN(const std::string from, listing.PositionOf(page_token));
  Result page;
  size_t bytes = 0;
  size_t seen = 0;
  for (const std::string& name :
       keyspace.ListNames(Board::kType, std::max<std::string_view>(prefix, from), count + 1)) {
    if (!name.starts_with(prefix)) break;
    if (seen++ == count || bytes >= reply_budget) {
      page.next_page_token = listing.TokenFor(name);
      break;
    }
    const Board* found = keyspace.Find<Board>(name).value_or(nullptr);
    if (found != nullptr) bytes += ReplySize(page.boards.emplace_back(Summarize(*found)));
  }
  return page;
}

absl::StatusOr<DeleteBoard::Result> DeleteBoard::Run(Keyspace& keyspace) const {
  RUNG_ASSIGN_OR_RETURN(Board * found, FindExistingBoard(keyspace, board));
  RUNG_RETURN_IF_ERROR(found->CheckDeletable());
  keyspace.Drop(*found);
  return Result{};
}

absl::StatusOr<CloseSeason::Result> CloseSeason::Run(Keyspace& keyspace) const {
  RUNG_ASSIGN_OR_RETURN(Board * found, FindExistingBoard(keyspace, board));
  if (!found->settings().seasons) {
    return absl::FailedPreconditionError(
        absl::StrFormat("\"%s\" has no seasons; update it to have them first", board));
  }
  RUNG_ASSIGN_OR_RETURN(const Season* named, found->FindSeason(ending.empty() ? season : ending));
  if (named == &found->current()) {
    if (found->season_count() >= kMaxSeasons) {
      found->DropSurplusSoon();
      return ErrorFor(
          Reason::kKeyFull,
          absl::StrFormat("\"%s\" has reached the limit of %d seasons; finish their close tasks, "
                          "or shorten seasons.grace, and retry",
                          board, kMaxSeasons));
    }
    RUNG_ASSIGN_OR_RETURN(const bool ready, found->PrepareToEndSeason(ending.empty()));
    if (!ready) return Result{.current = *named->info, .finished = false};
    found->EndSeasonNow();
    RUNG_ASSIGN_OR_RETURN(named, found->FindSeason("previous"));
  }
  return Result{*named->info, *found->current().info};
}

absl::StatusOr<ListSeasons::Result> ListSeasons::Run(Keyspace& keyspace) const {
  RUNG_ASSIGN_OR_RETURN(const size_t count, PageSize("page_size", page_size, kDefaultListSize));
  RUNG_ASSIGN_OR_RETURN(Board * found, FindExistingBoard(keyspace, board));
  const Listing listing("ListSeasons", board);
  RUNG_ASSIGN_OR_RETURN(const std::string position, listing.PositionOf(page_token));
  const uint64_t from = position.empty() ? found->current().number : ByteReader(position).Varint();
  Result page;
  for (const Season* season = found->SeasonAtOrBefore(from); season != nullptr && season->info;
       season = season->number == 0 ? nullptr : found->SeasonAtOrBefore(season->number - 1)) {
    if (page.seasons.size() == count) {
      page.next_page_token = listing.TokenFor(ByteWriter().Varint(season->number).view());
      break;
    }
    page.seasons.push_back({*season->info, season->ladder.visible().size()});
  }
  return page;
}

}  // namespace rung
