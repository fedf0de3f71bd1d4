// The arguments and the wording that board commands share.
#pragma once

#include <string>

#include "cli/frame/command.h"
#include "rung/v1/leaderboard.grpc.pb.h"

namespace rung::cli {

using Leaderboards = v1::LeaderboardService::Stub;
using Entries = google::protobuf::RepeatedPtrField<v1::Entry>;

// The most entries that the server puts in one reply.
inline constexpr int32_t kMaxPageEntries = 1000;

template <typename Request>
void AddBoardArgument(CLI::App& command, Request& request) {
  AddName(command, "BOARD", *request.mutable_board(), "The board's name");
}

template <typename Request>
void AddMemberArgument(CLI::App& command, Request& request) {
  AddName(command, "MEMBER", *request.mutable_member(), "The member's name");
}

template <typename Request>
void AddSeasonOption(CLI::App& command, Request& request) {
  AddText(command, "--season", *request.mutable_season(),
          "current (the default), previous or an id");
}

// Entries, with a note beside the one whose member is `noted`.
Table EntryTable(const Entries& entries, const std::string& noted = "",
                 const std::string& note = "");
Table EntryTable(const v1::Entry& entry, const std::string& note);

// "2025-W02, open until 2025-01-13T00:00:00Z", or "" on a board without seasons.
std::string FormatSeason(const v1::Season& season);

// "10 of 1,204 entries in season 2025-W02, open until ..."
std::string FormatShare(int64_t shown, int64_t total, const v1::Season& season);

// "descending, then ascending": the order of the score and of each tiebreaker.
std::string FormatOrders(const v1::Board& board);

}  // namespace rung::cli
