#include "core/board/moderation_commands.h"

#include <algorithm>

#include "core/board/board.h"

namespace rung {
namespace {

constexpr size_t kDefaultHiddenPage = 100;
// A slice of EraseMember stops once it has looked in this many seasons.
constexpr size_t kSeasonsPerSlice = 128;

void EraseFrom(Board& board, std::string_view member, EraseMember::Result& tally) {
  size_t entries = 0;
  for (Season& season : board.seasons()) {
    if (!season.ladder.Find(member)) continue;
    board.EraseEntry(season, member);
    ++entries;
  }
  const bool was_hidden = board.SetHidden(member, false);
  tally.entries += entries;
  if (entries > 0 || was_hidden) ++tally.boards;
}

}  // namespace

absl::StatusOr<RemoveScore::Result> RemoveScore::Run(Keyspace& keyspace) const {
  RUNG_RETURN_IF_ERROR(CheckBoardMember(member));
  RUNG_ASSIGN_OR_RETURN(Board * found, FindExistingBoard(keyspace, board));
  RUNG_ASSIGN_OR_RETURN(Season * named, found->FindSeason(season));
  const std::optional<Ladder::Found> entry = named->ladder.Find(member);
  if (!entry) return NoSuchEntry(board);

  Result result{BoardEntry(found->settings().columns, entry->key, member, entry->metadata,
                           named->ladder.RankAt(entry->key, entry->position)),
                named->info};
  found->EraseEntry(*named, member);
  return result;
}

absl::StatusOr<bool> SetHidden::Run(Keyspace& keyspace) const {
  RUNG_RETURN_IF_ERROR(CheckBoardMember(member));
  RUNG_ASSIGN_OR_RETURN(Board * found, FindExistingBoard(keyspace, board));
  return found->SetHidden(member, hidden);
}

absl::StatusOr<ListHiddenMembers::Result> ListHiddenMembers::Run(Keyspace& keyspace) const {
  RUNG_ASSIGN_OR_RETURN(const size_t count, PageSize("page_size", page_size, kDefaultHiddenPage));
  RUNG_ASSIGN_OR_RETURN(const Board* found, FindExistingBoard(keyspace, board));
  const Ranked& hidden = found->hidden_members();

  Result page;
  hidden.Visit(hidden.CountBelow({}, page_token), count + 1, Direction::kForward,
               [&](const RankedItem& item) {
                 page.bytes += item.member.size() + 4;
                 if (page.members.size() == count || page.bytes > reply_budget) {
                   page.next_page_token = item.member;
                   return false;
                 }
                 page.members.emplace_back(item.member);
                 return true;
               });
  return page;
}

absl::StatusOr<EraseMember::Result> EraseMember::Run(Keyspace& keyspace) const {
  RUNG_RETURN_IF_ERROR(CheckBoardMember(member));
  Result result = progress;
  const std::string_view from = std::max<std::string_view>(prefix, progress.next_board);
  size_t seasons = 0;
  // One name more than a slice can get through, so running out of names means that it is the end.
  for (std::string& name : keyspace.ListNames(Board::kType, from, kSeasonsPerSlice + 1)) {
    if (!name.starts_with(prefix)) break;
    if (seasons >= kSeasonsPerSlice) {
      result.next_board = std::move(name);
      return result;
    }
    Board* board = keyspace.Find<Board>(name).value_or(nullptr);
    seasons += board == nullptr ? 1 : board->seasons().size();
    if (board != nullptr) EraseFrom(*board, member, result);
  }
  result.finished = true;
  return result;
}

}  // namespace rung
