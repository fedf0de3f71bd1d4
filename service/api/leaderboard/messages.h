// Conversions for the messages that several leaderboard calls share.
#pragma once

#include <optional>
#include <utility>

#include "absl/status/statusor.h"
#include "core/board/board_commands.h"
#include "core/board/read_commands.h"
#include "rung/v1/leaderboard.pb.h"

namespace rung::service {

absl::StatusOr<BoardSettings> ToSettings(const v1::Board& board);
void SetSettings(const BoardSettings& settings, v1::Board& out);

void SetEntry(BoardEntry&& entry, v1::Entry& out);
void SetSeason(const SeasonInfo& season, v1::Season& out);

// The rest fill fields that have the same name in every response.

template <typename Response>
void SetSeasonIfAny(const std::optional<SeasonInfo>& season, Response& response) {
  if (season) SetSeason(*season, *response.mutable_season());
}

template <typename Response>
void SetEntryPage(EntryPage&& page, Response& response) {
  response.mutable_entries()->Reserve(static_cast<int>(page.entries.size()));
  for (BoardEntry& entry : page.entries) SetEntry(std::move(entry), *response.add_entries());
  response.set_total(page.total);
  SetSeasonIfAny(page.season, response);
  if constexpr (requires { response.next_page_token(); }) {
    response.set_next_page_token(std::move(page.next_page_token));
  }
}

template <typename Response>
void SetBoard(const BoardSummary& board, Response& response) {
  response.mutable_board()->set_name(board.name);
  SetSettings(board.settings, *response.mutable_board());
  SetSeasonIfAny(board.season, response);
  if constexpr (requires { response.total(); }) response.set_total(board.total);
}

}  // namespace rung::service
