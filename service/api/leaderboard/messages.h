// Conversions for the messages that several leaderboard calls share.
#pragma once

#include <optional>
#include <utility>

#include "absl/status/statusor.h"
#include "core/board/management/board_commands.h"
#include "core/board/scores/read_commands.h"
#include "core/board/scores/score_commands.h"
#include "rung/v1/leaderboard.pb.h"
#include "service/api/convert.h"
#include "service/api/wire/wire_writer.h"

namespace rung::service {

absl::StatusOr<BoardSettings> ToSettings(const v1::Board& board);
void SetSettings(const BoardSettings& settings, v1::Board& out);

void SetSeason(const SeasonInfo& season, v1::Season& out);

absl::StatusOr<AddScore> DecodeScore(const v1::AddScoreRequest& request);
void WriteScore(const AddScore::Result& result, WireWriter& out);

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
