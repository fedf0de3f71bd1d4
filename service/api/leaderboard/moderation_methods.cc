// Looking into a member, and correcting, hiding, banning and erasing it.
#include <string>
#include <utility>

#include "core/board/moderation/member_commands.h"
#include "core/board/moderation/moderation_commands.h"
#include "service/api/leaderboard/messages.h"
#include "service/api/leaderboard/methods.h"

namespace rung::service {
namespace {

absl::StatusOr<GetMember> DecodeMemberLookup(const v1::GetMemberRequest& in) {
  RUNG_ASSIGN_OR_RETURN(const ReadOptions options, ToReadOptions(in));
  return GetMember{in.member(), in.prefix(), in.page_size(), in.page_token(), options};
}

void WriteMember(const GetMember::Result& page, WireWriter& out) {
  using Response = v1::GetMemberResponse;
  for (const GetMember::Item& item : page.boards) {
    out.Nested(Response::kBoardsFieldNumber, [&] {
      out.Bytes(Response::Item::kBoardFieldNumber, item.board);
      WriteEntry(Response::Item::kEntryFieldNumber, item.entry, out);
      out.Integer(Response::Item::kHiddenFieldNumber, item.hidden);
      out.Integer(Response::Item::kTotalFieldNumber, item.total);
      WriteSeason(Response::Item::kSeasonFieldNumber, item.season, out);
    });
  }
  out.Bytes(Response::kNextPageTokenFieldNumber, page.next_page_token);
}

void AddBanMethods(MethodTable& methods) {
  const auto encode = [](SetBan::Result&& result, auto& response) {
    response.set_changed(result.changed);
    response.set_prefix(std::move(result.prefix));
  };
  methods.AddUnary<v1::BanMemberRequest, v1::BanMemberResponse>(
      [](const v1::BanMemberRequest& in) {
        return SetBan{in.member(), in.prefix(), true};
      },
      encode);
  methods.AddUnary<v1::UnbanMemberRequest, v1::UnbanMemberResponse>(
      [](const v1::UnbanMemberRequest& in) {
        return SetBan{in.member(), in.prefix(), false};
      },
      encode);
  methods.AddUnary<v1::ListBansRequest, v1::ListBansResponse>(
      [](const v1::ListBansRequest& in) {
        return ListBans{in.prefix(), in.member(), in.page_size(), in.page_token()};
      },
      [](ListBans::Result&& page, v1::ListBansResponse& response) {
        for (ListBans::Item& item : page.bans) {
          v1::ListBansResponse::Ban& ban = *response.add_bans();
          ban.set_member(std::move(item.member));
          ban.set_prefix(std::move(item.prefix));
          ban.set_unfinished(item.unfinished);
        }
        response.set_next_page_token(std::move(page.next_page_token));
      });
}

}  // namespace

void AddModerationMethods(MethodTable& methods) {
  AddBanMethods(methods);
  methods.AddUnary<v1::GetMemberRequest, v1::GetMemberResponse>(DecodeMemberLookup, WriteMember);
  methods.AddUnary<v1::CorrectScoreRequest, v1::CorrectScoreResponse>(
      [](const v1::CorrectScoreRequest& in) { return CorrectScore{ToScore(in)}; },
      WriteScore<v1::CorrectScoreResponse>);
  methods.AddUnary<v1::RemoveScoreRequest, v1::RemoveScoreResponse>(
      [](const v1::RemoveScoreRequest& in) {
        return RemoveScore{in.board(), in.member(), in.season()};
      },
      [](const RemoveScore::Result& result, WireWriter& out) {
        WriteEntry(v1::RemoveScoreResponse::kEntryFieldNumber, result.entry, out);
        WriteSeason(v1::RemoveScoreResponse::kSeasonFieldNumber, result.season, out);
      });
  const auto set_changed = [](bool changed, auto& response) { response.set_changed(changed); };
  methods.AddUnary<v1::HideMemberRequest, v1::HideMemberResponse>(
      [](const v1::HideMemberRequest& in) {
        return SetHidden{in.board(), in.member(), true};
      },
      set_changed);
  methods.AddUnary<v1::UnhideMemberRequest, v1::UnhideMemberResponse>(
      [](const v1::UnhideMemberRequest& in) {
        return SetHidden{in.board(), in.member(), false};
      },
      set_changed);
  methods.AddUnary<v1::ListHiddenMembersRequest, v1::ListHiddenMembersResponse>(
      [](const v1::ListHiddenMembersRequest& in) {
        return ListHiddenMembers{in.board(), in.page_size(), in.page_token()};
      },
      [](ListHiddenMembers::Result&& page, v1::ListHiddenMembersResponse& response) {
        for (std::string& member : page.members) response.add_members(std::move(member));
        response.set_next_page_token(std::move(page.next_page_token));
      });
  methods.AddUnary<v1::EraseMemberRequest, v1::EraseMemberResponse>(
      [](const v1::EraseMemberRequest& in) {
        return EraseMember{in.member(), in.prefix(), in.include_sets()};
      },
      [](EraseMember::Result&& result, v1::EraseMemberResponse& response) {
        response.set_boards(result.boards);
        response.set_entries(result.entries);
        response.set_sets(result.sets);
        for (const std::string& key : result.remaining_keys) response.add_remaining_keys(key);
      });
}

}  // namespace rung::service
