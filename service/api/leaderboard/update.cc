#include "service/api/leaderboard/update.h"

#include <google/protobuf/util/field_mask_util.h>

#include <string>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/str_format.h"
#include "service/api/calendar_convert.h"
#include "service/api/leaderboard/messages.h"

namespace rung::service {
namespace {

using google::protobuf::FieldMask;
using google::protobuf::util::FieldMaskUtil;

absl::Status CheckMask(const FieldMask& mask) {
  constexpr size_t kMaxPaths = 100;
  RUNG_RETURN_IF_ERROR(CheckCount("update_mask", mask.paths_size(), kMaxPaths));
  for (const std::string& path : mask.paths()) {
    if (!FieldMaskUtil::IsValidPath<v1::Board>(path)) {
      return absl::InvalidArgumentError(
          absl::StrFormat("update_mask names \"%s\", which is not a field of Board",
                          absl::CHexEscape(path.substr(0, 64))));
    }
  }
  return absl::OkStatus();
}

void MergeSetFields(const v1::Board& given, v1::Board& board) {
  // A list and a duration are each one value, which Protobuf would mix with the old one.
  if (!given.tiebreakers().empty()) board.clear_tiebreakers();
  if (given.seasons().has_grace()) board.mutable_seasons()->clear_grace();
  if (!given.league().tiers().empty()) board.mutable_league()->clear_tiers();
  board.MergeFrom(given);
}

void MergeNamedFields(const v1::Board& given, const FieldMask& mask, v1::Board& board) {
  const bool has_seasons = board.has_seasons() || given.has_seasons();
  const bool has_calendar = board.seasons().has_calendar() || given.seasons().has_calendar();
  const bool has_league = board.has_league() || given.has_league();
  FieldMaskUtil::MergeOptions replace;
  replace.set_replace_message_fields(true);
  replace.set_replace_repeated_fields(true);
  FieldMaskUtil::MergeMessageTo(given, mask, replace, &board);
  // Protobuf creates every message on the way to a field, even to reset it.
  if (!has_calendar && board.has_seasons()) board.mutable_seasons()->clear_calendar();
  if (!has_seasons) board.clear_seasons();
  if (!has_league) board.clear_league();
}

absl::StatusOr<BoardSettings> Edited(const BoardSettings& present,
                                     const v1::UpdateBoardRequest& request) {
  v1::Board board;
  SetSettings(present, board);
  const v1::Calendar old_calendar = board.seasons().calendar();
  if (request.update_mask().paths().empty()) {
    MergeSetFields(request.board(), board);
  } else {
    MergeNamedFields(request.board(), request.update_mask(), board);
  }
  if (board.seasons().has_calendar()) {
    RUNG_RETURN_IF_ERROR(ReconcileCalendar(old_calendar, request.board().seasons().calendar(),
                                           *board.mutable_seasons()->mutable_calendar()));
  }
  return ToSettings(board);
}

}  // namespace

absl::StatusOr<UpdateBoard> DecodeBoardUpdate(const v1::UpdateBoardRequest& request) {
  RUNG_RETURN_IF_ERROR(CheckMask(request.update_mask()));
  const auto edit = [&request](const BoardSettings& present) { return Edited(present, request); };
  return UpdateBoard{request.board().name(), edit, request.board().seasons().close_queue()};
}

}  // namespace rung::service
