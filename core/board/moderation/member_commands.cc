#include "core/board/moderation/member_commands.h"

#include <utility>

#include "absl/strings/str_format.h"
#include "core/base/bytes.h"
#include "core/base/page_token.h"
#include "core/board/moderation/board_walk.h"
#include "core/board/rules/bans.h"
#include "core/board/scores/ranking.h"

namespace rung {
namespace {

constexpr size_t kDefaultMemberPage = 100;

// None if the member has no entry there, or the board lacks the view.
std::optional<GetMember::Item> EntryOn(Board& board, std::string_view member, ReadOptions options) {
  const bool has_view =
      options.view == View::kMembers ||
      (options.view == View::kTeams ? board.settings().teams : board.settings().rolling() != 0);
  if (!has_view) return std::nullopt;
  absl::StatusOr<Ranking> ranking = Ranking::Of(board, board.current(), options);
  if (!ranking.ok()) return std::nullopt;
  const size_t total = ranking->size();
  ranking->Reveal(member);
  const std::optional<Ranking::Place> place = ranking->Locate(member);
  if (!place) return std::nullopt;
  return GetMember::Item{std::string(board.name()), ranking->EntryAt(*place, member),
                         ranking->size() > total, total, ranking->season()};
}

}  // namespace

absl::StatusOr<SetBan::Result> SetBan::Run(Keyspace& keyspace) const {
  RUNG_RETURN_IF_ERROR(CheckBoardMember(member));
  RUNG_RETURN_IF_ERROR(CheckBytes("prefix", prefix.size(), kMaxKeyBytes));
  Bans bans(keyspace.bans());
  const BanState under_way = banned ? BanState::kImposing : BanState::kLifting;
  const std::optional<BanState> goal = banned ? std::optional(BanState::kInForce) : std::nullopt;
  if (!next_board) {
    const std::optional<BanState> state = bans.StateOf(member, prefix);
    if (state == goal) return Result{false, std::string(prefix)};
    if (!state && bans.Of(member).size() >= kMaxBansPerMember) {
      return absl::FailedPreconditionError(absl::StrFormat(
          "the member has %d bans, which is the limit; replace some by one with a shorter prefix",
          kMaxBansPerMember));
    }
    bans.Set(member, prefix, under_way);
  } else if (banned) {
    // A board's first hidden entry takes memory, and the member may be on a million boards.
    RUNG_RETURN_IF_ERROR(keyspace.CheckOverdraft());
  }

  keyspace.ClearCaches();  // So that no later page lists the member.
  Result result{true, std::string(prefix)};
  result.next_board = WalkBoards(keyspace, prefix, next_board.value_or(""), [&](Board& board) {
    board.RefreshHidden(member);
    return true;
  });
  // Another call may have reversed this one meanwhile.
  if (!result.next_board && bans.StateOf(member, prefix) == under_way) {
    bans.Set(member, prefix, goal);
  }
  return result;
}

absl::StatusOr<ListBans::Result> ListBans::Run(Keyspace& keyspace) const {
  RUNG_ASSIGN_OR_RETURN(const size_t count, PageSize("page_size", page_size, kDefaultMemberPage));
  const Listing listing("ListBans", prefix, member);
  RUNG_ASSIGN_OR_RETURN(const std::string position, listing.PositionOf(page_token));
  ByteReader in(position);
  const std::string_view from_member = position.empty() ? member : in.Bytes();
  const std::string_view from_prefix = in.Rest();

  Result page{.bans = progress.bans};
  size_t bytes = ReplySize(page);
  const uint64_t enough = keyspace.work() + keyspace.slice_steps();
  const auto take = [&](std::string_view name, std::string_view row) {
    if (!member.empty() && name != member) return false;
    if (keyspace.work() >= enough) {
      page.next_member = name;
      return false;
    }
    keyspace.CountWork(1);
    for (const Ban& ban : Bans::InRow(row)) {
      if (!ban.prefix.starts_with(prefix)) continue;
      if (name == from_member && ban.prefix < from_prefix) continue;
      if (page.bans.size() == count || bytes >= reply_budget) {
        page.next_page_token = listing.TokenFor(ByteWriter().Bytes(name).Raw(ban.prefix).view());
        return false;
      }
      page.bans.push_back(
          {std::string(name), std::string(ban.prefix), ban.state != BanState::kInForce});
      bytes += ReplySize(page.bans.back());
    }
    return true;
  };
  keyspace.bans().VisitFrom(progress.next_member ? *progress.next_member : from_member, take);
  return page;
}

absl::StatusOr<GetMember::Result> GetMember::Run(Keyspace& keyspace) const {
  RUNG_RETURN_IF_ERROR(CheckBoardMember(member));
  RUNG_ASSIGN_OR_RETURN(const size_t count, PageSize("page_size", page_size, kDefaultMemberPage));
  const Listing listing("GetMember", member, prefix, static_cast<uint64_t>(options.view));
  RUNG_ASSIGN_OR_RETURN(const std::string from, listing.PositionOf(page_token));

  Result result;
  size_t bytes = found_bytes;
  const auto is_full = [&] {
    return found.size() + result.boards.size() == count || bytes >= reply_budget;
  };
  std::optional<std::string> next =
      WalkBoards(keyspace, prefix, next_board.value_or(from), [&](Board& board) {
        if (is_full()) return false;
        if (std::optional<Item> item = EntryOn(board, member, options)) {
          bytes += ReplySize(result.boards.emplace_back(*std::move(item)));
        }
        return true;
      });
  if (next && !is_full()) {
    result.next_board = std::move(next);
    return result;
  }
  if (next) result.next_page_token = listing.TokenFor(*next);
  result.boards.insert(result.boards.begin(), found.begin(), found.end());
  return result;
}

bool GetMember::Continue(const Result& result) {
  if (!result.next_board) return false;
  next_board = result.next_board;
  for (const Item& item : result.boards) found_bytes += ReplySize(found.emplace_back(item));
  return true;
}

}  // namespace rung
