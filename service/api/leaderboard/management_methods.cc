// Boards as a whole, their templates and their seasons.
#include <optional>
#include <utility>

#include "core/board/management/board_commands.h"
#include "core/board/management/template_commands.h"
#include "service/api/leaderboard/messages.h"
#include "service/api/leaderboard/methods.h"
#include "service/api/leaderboard/update.h"

namespace rung::service {
namespace {

absl::StatusOr<CreateBoard> DecodeCreation(const v1::CreateBoardRequest& request) {
  RUNG_ASSIGN_OR_RETURN(BoardSettings settings, ToSettings(request.board()));
  return CreateBoard{request.board().name(), std::move(settings), request.convert()};
}

absl::StatusOr<SetTemplate> DecodeTemplate(const v1::SetTemplateRequest& request) {
  SetTemplate set{.prefix = request.prefix(), .must_exist = request.must_exist()};
  if (request.has_board()) {
    RUNG_ASSIGN_OR_RETURN(set.settings, ToSettings(request.board()));
  }
  return set;
}

void EncodeTemplate(const BoardTemplate& stored, v1::Template& out) {
  out.set_prefix(stored.prefix);
  if (stored.settings) SetSettings(*stored.settings, *out.mutable_board());
  out.set_must_exist(!stored.settings);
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

void AddTemplateMethods(MethodTable& methods) {
  methods.AddUnary<v1::SetTemplateRequest, v1::SetTemplateResponse>(
      DecodeTemplate, [](BoardTemplate&& stored, v1::SetTemplateResponse& response) {
        EncodeTemplate(stored, *response.mutable_template_());
      });
  methods.AddUnary<v1::GetTemplateRequest, v1::GetTemplateResponse>(
      [](const v1::GetTemplateRequest& in) { return GetTemplate{in.board()}; },
      [](std::optional<BoardTemplate>&& found, v1::GetTemplateResponse& response) {
        if (found) EncodeTemplate(*found, *response.mutable_template_());
      });
  methods.AddUnary<v1::ListTemplatesRequest, v1::ListTemplatesResponse>(
      [](const v1::ListTemplatesRequest& in) {
        return ListTemplates{in.prefix(), in.page_size(), in.page_token()};
      },
      [](ListTemplates::Result&& page, v1::ListTemplatesResponse& response) {
        for (const BoardTemplate& each : page.templates)
          EncodeTemplate(each, *response.add_templates());
        response.set_next_page_token(std::move(page.next_page_token));
      });
  methods.AddUnary<v1::DeleteTemplateRequest, v1::DeleteTemplateResponse>(
      [](const v1::DeleteTemplateRequest& in) { return DeleteTemplate{in.prefix()}; },
      [](DeleteTemplate::Result /*result*/, v1::DeleteTemplateResponse& /*response*/) {});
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

}  // namespace

void AddManagementMethods(MethodTable& methods) {
  AddBoardMethods(methods);
  AddTemplateMethods(methods);
  AddSeasonMethods(methods);
}

}  // namespace rung::service
