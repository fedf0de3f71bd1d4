// The arguments and the wording that board commands share.
#pragma once

#include <string>

#include "cli/frame/command.h"
#include "rung/v1/leaderboard.pb.h"

namespace rung::cli {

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

template <typename Request>
void AddViewOption(CLI::App& command, Request& request) {
  AddParsed(command, "--view", EnumWords(*v1::View_descriptor()),
            "Which of the board's rankings (default: members)",
            [&request](const std::string& word) { request.set_view(ParseEnum<v1::View>(word)); });
}

template <typename Request>
void AddTimesOption(CLI::App& command, Request& request) {
  command.add_flag_callback(
      "--with-times", [&request] { request.set_with_times(true); },
      "Show when each score last changed");
}

// --season, --view and --with-times
template <typename Request>
void AddReadOptions(CLI::App& command, Request& request) {
  AddSeasonOption(command, request);
  AddViewOption(command, request);
  AddTimesOption(command, request);
}

template <typename Request>
void AddAsMemberOption(CLI::App& command, Request& request) {
  command.add_flag_callback(
      "--as-member", [&request] { request.set_as_member(true); },
      "Show what a hidden or banned member sees");
}

// SCORE and --tiebreakers
template <typename Request>
void AddScoreArguments(CLI::App& command, Request& request, const std::string& help) {
  AddParsed(command, "SCORE", "NUMBER", help, [&request](const std::string& text) {
    request.set_score(ParseScore(text));
  })->required();
  AddParsed(command, "--tiebreakers", "N,...", "A value for each of the board's tiebreakers",
            [&request](const std::string& list) {
              for (const auto& text : SplitList(list)) request.add_tiebreakers(ParseInteger(text));
            });
}

template <typename Request>
void AddMetadataOption(CLI::App& command, Request& request) {
  AddParsed(command, "--metadata", "TEXT", "Up to 1 KiB to keep with the entry",
            [&request](const std::string& text) { request.set_metadata(text); });
}

// Entries, with a note beside the one whose member is `noted`.
Table EntryTable(const Entries& entries, const std::string& noted = "",
                 const std::string& note = "");
Table EntryTable(const v1::Entry& entry, const std::string& note);

// "new", "unchanged", "up from 7"
std::string FormatChange(bool changed, int64_t previous_rank, int64_t rank);

// The entry that AddScore or CorrectScore left, and how it moved.
template <typename Response>
Table ChangeTable(const Response& reply) {
  return EntryTable(reply.entry(),
                    FormatChange(reply.changed(), reply.previous_rank(), reply.entry().rank()) +
                        (reply.hidden() ? ", hidden" : ""));
}

// "2025-W02, open until 2025-01-13T00:00:00Z", or "" on a board without seasons.
std::string FormatSeason(const v1::Season& season);

// "10 of 1,204 entries in season 2025-W02, open until ..."
std::string FormatShare(int64_t shown, int64_t total, const v1::Season& season);

// "descending, then ascending": the order of the score and of each tiebreaker.
std::string FormatOrders(const v1::Board& board);

}  // namespace rung::cli
