// Conversions for the messages that several leaderboard calls share.
#pragma once

#include <optional>
#include <span>
#include <utility>

#include "absl/status/statusor.h"
#include "core/board/management/board_commands.h"
#include "core/board/scores/read_commands.h"
#include "core/board/scores/score_commands.h"
#include "rung/v1/leaderboard.pb.h"
#include "service/api/convert.h"
#include "service/api/enums.h"
#include "service/api/wire/wire_writer.h"

namespace rung::service {

absl::StatusOr<BoardSettings> ToSettings(const v1::Board& board);
void SetSettings(const BoardSettings& settings, v1::Board& out);

// From a request's `view`, and its `with_times` if it has one.
template <typename Request>
absl::StatusOr<ReadOptions> ToReadOptions(const Request& request) {
  ReadOptions options;
  RUNG_ASSIGN_OR_RETURN(options.view, ToEnum("view", request.view(), View::kRolling));
  if constexpr (requires { request.with_times(); }) options.with_times = request.with_times();
  return options;
}

// The fields that AddScore and CorrectScore share.
template <typename Request>
AddScore ToScore(const Request& request) {
  AddScore add{.board = request.board(),
               .member = request.member(),
               .score = request.score(),
               .tiebreakers = std::span(request.tiebreakers().data(), request.tiebreakers_size()),
               .season = request.season(),
               .team = request.team()};
  if (request.has_metadata()) add.metadata = request.metadata();
  return add;
}

void SetSeason(const SeasonInfo& season, v1::Season& out);

absl::StatusOr<AddScore> DecodeScore(const v1::AddScoreRequest& request);

void WriteEntry(int field, const BoardEntry& entry, WireWriter& out);
void WriteSeason(int field, const std::optional<SeasonInfo>& season, WireWriter& out);

// The rest fill fields that have the same name in every response.

template <typename Response>
void WriteEntryPage(const EntryPage& page, WireWriter& out) {
  for (const BoardEntry& entry : page.entries)
    WriteEntry(Response::kEntriesFieldNumber, entry, out);
  out.Integer(Response::kTotalFieldNumber, page.total);
  if constexpr (requires { Response::kNextPageTokenFieldNumber; }) {
    out.Bytes(Response::kNextPageTokenFieldNumber, page.next_page_token);
  }
  WriteSeason(Response::kSeasonFieldNumber, page.season, out);
  if constexpr (requires { Response::kPreviousPageTokenFieldNumber; }) {
    out.Bytes(Response::kPreviousPageTokenFieldNumber, page.previous_page_token);
  }
}

template <typename Response = v1::AddScoreResponse>
void WriteScore(const AddScore::Result& result, WireWriter& out) {
  WriteEntry(Response::kEntryFieldNumber, result.entry, out);
  out.Integer(Response::kChangedFieldNumber, result.changed);
  out.Integer(Response::kPreviousRankFieldNumber, result.previous_rank);
  WriteSeason(Response::kSeasonFieldNumber, result.season, out);
  out.Integer(Response::kHiddenFieldNumber, result.hidden);
  if constexpr (requires { Response::kPassedFieldNumber; }) {
    for (const BoardEntry& entry : result.passed)
      WriteEntry(Response::kPassedFieldNumber, entry, out);
  }
}

template <typename Response>
void SetBoard(const BoardSummary& board, Response& response) {
  response.mutable_board()->set_name(board.name);
  SetSettings(board.settings, *response.mutable_board());
  if (board.season) SetSeason(*board.season, *response.mutable_season());
  if constexpr (requires { response.total(); }) response.set_total(board.total);
  if constexpr (requires { response.next_times(); }) {
    if (!board.season || !board.settings.seasons->calendar) return;
    for (const WallTime end : board.settings.seasons->calendar->TimesFrom(board.season->end)) {
      SetTimestamp(end, *response.add_next_times());
    }
  }
}

}  // namespace rung::service
