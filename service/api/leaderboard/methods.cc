// LeaderboardService: each request as a command, and each result as a response.
#include "service/api/methods.h"

#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "core/board/management/board_commands.h"
#include "core/board/management/scan_board.h"
#include "core/board/moderation/moderation_commands.h"
#include "core/board/scores/read_commands.h"
#include "core/board/scores/score_commands.h"
#include "service/api/enums.h"
#include "service/api/leaderboard/messages.h"
#include "service/api/leaderboard/update.h"
#include "service/api/leaderboard/watch_top.h"
#include "service/api/leaderboard/wire_requests.h"

namespace rung::service {

absl::StatusOr<AddScore> DecodeScore(const v1::AddScoreRequest& request) {
  AddScore add{.board = request.board(),
               .member = request.member(),
               .score = request.score(),
               .tiebreakers = std::span(request.tiebreakers().data(), request.tiebreakers_size()),
               .season = request.season()};
  if (request.has_metadata()) add.metadata = request.metadata();
  if (request.mode() != v1::SCORE_MODE_UNSPECIFIED) {
    RUNG_ASSIGN_OR_RETURN(add.mode, ToEnum("mode", request.mode(), ScoreMode::kIncrement));
  }
  return add;
}

void WriteScore(const AddScore::Result& result, WireWriter& out) {
  using Response = v1::AddScoreResponse;
  WriteEntry(Response::kEntryFieldNumber, result.entry, out);
  out.Integer(Response::kChangedFieldNumber, result.changed);
  out.Integer(Response::kPreviousRankFieldNumber, result.previous_rank);
  WriteSeason(Response::kSeasonFieldNumber, result.season, out);
  out.Integer(Response::kHiddenFieldNumber, result.hidden);
}

namespace {

absl::StatusOr<CreateBoard> DecodeCreation(const v1::CreateBoardRequest& request) {
  RUNG_ASSIGN_OR_RETURN(BoardSettings settings, ToSettings(request.board()));
  return CreateBoard{request.board().name(), std::move(settings), request.convert()};
}

void WriteScan(const ScanBoard::Result& page, WireWriter& out) {
  using Response = v1::ScanBoardResponse;
  for (const ScanBoard::Item& item : page.items) {
    out.Nested(Response::kItemsFieldNumber, [&] {
      WriteEntry(Response::Item::kEntryFieldNumber, item.entry, out);
      out.Bytes(Response::Item::kSortKeyFieldNumber, item.sort_key);
    });
  }
  out.Integer(Response::kTotalFieldNumber, page.total);
  out.Bytes(Response::kNextPageTokenFieldNumber, page.next_page_token);
  WriteSeason(Response::kSeasonFieldNumber, page.season, out);
  out.Integer(Response::kRankStyleFieldNumber, FromEnum<v1::RankStyle>(page.rank_style));
}

void AddScoreMethods(MethodTable& methods) {
  methods.AddUnary<v1::AddScoreRequest, v1::AddScoreResponse>(DecodeScore, WriteScore, ReadScore);
}

void AddRankingMethods(MethodTable& methods) {
  methods.AddUnary<v1::TopNRequest, v1::TopNResponse>(
      [](const v1::TopNRequest& in) {
        return TopN{in.board(), in.n(), in.page_token(), in.start_rank(), in.season()};
      },
      WriteEntryPage<v1::TopNResponse>, ReadTop);
  methods.AddUnary<v1::RankRequest, v1::RankResponse>(
      [](const v1::RankRequest& in) {
        return RankMember{in.board(), in.member(), in.season()};
      },
      [](const RankMember::Result& result, WireWriter& out) {
        WriteEntry(v1::RankResponse::kEntryFieldNumber, result.entry, out);
        out.Integer(v1::RankResponse::kTotalFieldNumber, result.total);
        out.Double(v1::RankResponse::kPercentileFieldNumber, result.percentile);
        WriteSeason(v1::RankResponse::kSeasonFieldNumber, result.season, out);
      },
      ReadRank);
  methods.AddUnary<v1::AroundRequest, v1::AroundResponse>(
      [](const v1::AroundRequest& in) {
        return Around{in.board(), in.member(), in.n(), in.season()};
      },
      WriteEntryPage<v1::AroundResponse>);
  methods.AddUnary<v1::RankAmongRequest, v1::RankAmongResponse>(
      [](const v1::RankAmongRequest& in) {
        return RankAmong{in.board(), {in.members().begin(), in.members().end()},
                         in.set(),   in.season(),
                         in.n(),     in.page_token()};
      },
      WriteEntryPage<v1::RankAmongResponse>);
  methods.AddUnary<v1::ScanBoardRequest, v1::ScanBoardResponse>(
      [](const v1::ScanBoardRequest& in) {
        return ScanBoard{in.board(), in.season(), in.page_size(), in.page_token()};
      },
      WriteScan);
  methods.AddStream<WatchTop>(std::make_shared<SharedTops>()).needs = Authority::kReplica;
}

void AddBoardMethods(MethodTable& methods) {
  methods.AddUnary<v1::CreateBoardRequest, v1::CreateBoardResponse>(
      DecodeCreation, [](CreateBoard::Result&& result, v1::CreateBoardResponse& response) {
        SetBoard(result.board, response);
        response.set_created(result.created);
      });
  methods.AddUnary<v1::GetBoardRequest, v1::GetBoardResponse>(
      [](const v1::GetBoardRequest& in) { return GetBoard{in.board()}; },
      SetBoard<v1::GetBoardResponse>);
  methods.AddUnary<v1::UpdateBoardRequest, v1::UpdateBoardResponse>(
      DecodeBoardUpdate, SetBoard<v1::UpdateBoardResponse>);
  methods.AddUnary<v1::ListBoardsRequest, v1::ListBoardsResponse>(
      [](const v1::ListBoardsRequest& in) {
        return ListBoards{in.prefix(), in.page_size(), in.page_token()};
      },
      [](ListBoards::Result&& page, v1::ListBoardsResponse& response) {
        for (const BoardSummary& board : page.boards) SetBoard(board, *response.add_boards());
        response.set_next_page_token(std::move(page.next_page_token));
      });
  methods.AddUnary<v1::DeleteBoardRequest, v1::DeleteBoardResponse>(
      [](const v1::DeleteBoardRequest& in) { return DeleteBoard{in.board()}; },
      [](DeleteBoard::Result /*result*/, v1::DeleteBoardResponse& /*response*/) {});
}

void AddSeasonMethods(MethodTable& methods) {
  methods.AddUnary<v1::CloseSeasonRequest, v1::CloseSeasonResponse>(
      [](const v1::CloseSeasonRequest& in) {
        return CloseSeason{in.board(), in.season()};
      },
      [](CloseSeason::Result&& result, v1::CloseSeasonResponse& response) {
        SetSeason(result.closed, *response.mutable_closed());
        SetSeason(result.current, *response.mutable_current());
      });
  methods.AddUnary<v1::ListSeasonsRequest, v1::ListSeasonsResponse>(
      [](const v1::ListSeasonsRequest& in) {
        return ListSeasons{in.board(), in.page_size(), in.page_token()};
      },
      [](ListSeasons::Result&& page, v1::ListSeasonsResponse& response) {
        for (const auto& [season, total] : page.seasons) {
          v1::ListSeasonsResponse::Item& item = *response.add_seasons();
          SetSeason(season, *item.mutable_season());
          item.set_total(total);
        }
        response.set_next_page_token(std::move(page.next_page_token));
      });
}

void AddModerationMethods(MethodTable& methods) {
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

}  // namespace

void AddLeaderboardMethods(MethodTable& methods) {
  AddScoreMethods(methods);
  AddRankingMethods(methods);
  AddBoardMethods(methods);
  AddSeasonMethods(methods);
  AddModerationMethods(methods);
}

}  // namespace rung::service
