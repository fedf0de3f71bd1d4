#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "cli/board/commands.h"
#include "cli/board/common.h"

namespace rung::cli {
namespace {

struct RemoveScoreCommand {
  v1::RemoveScoreRequest request;

  void Declare(CLI::App& command) {
    AddBoardArgument(command, request);
    AddMemberArgument(command, request);
    AddSeasonOption(command, request);
  }

  void Run(const Connection& server, const Output& output) const {
    const auto reply = server.Call(&Leaderboards::RemoveScore, request);
    output.Show(reply, EntryTable(reply.entry(), "removed"));
  }
};

struct HideCommand {
  v1::HideMemberRequest request;

  void Declare(CLI::App& command) {
    AddBoardArgument(command, request);
    AddMemberArgument(command, request);
  }

  void Run(const Connection& server, const Output& output) const {
    const auto reply = server.Call(&Leaderboards::HideMember, request);
    output.Show(reply,
                request.member() + (reply.changed() ? " is now hidden" : " was already hidden"));
  }
};

struct UnhideCommand {
  v1::UnhideMemberRequest request;

  void Declare(CLI::App& command) {
    AddBoardArgument(command, request);
    AddMemberArgument(command, request);
  }

  void Run(const Connection& server, const Output& output) const {
    const auto reply = server.Call(&Leaderboards::UnhideMember, request);
    output.Show(reply,
                request.member() + (reply.changed() ? " is no longer hidden" : " was not hidden"));
  }
};

struct ListHiddenCommand {
  v1::ListHiddenMembersRequest request;

  void Declare(CLI::App& command) { AddBoardArgument(command, request); }

  void Run(const Connection& server, const Output& output) {
    request.set_page_size(kMaxPageEntries);
    const auto all = server.AllPages(&Leaderboards::ListHiddenMembers, request);
    Table table({Table::Column{"MEMBER"}});
    for (const std::string& member : all.members()) table.AddRow({member});
    output.Show(all, table);
    if (table.empty()) output.Remark("No hidden members");
  }
};

struct EraseCommand {
  v1::EraseMemberRequest request;

  void Declare(CLI::App& command) {
    AddMemberArgument(command, request);
    AddText(command, "--prefix", *request.mutable_prefix(),
            "Only from keys whose names begin with this");
    command.add_flag_callback(
        "--include-sets", [this] { request.set_include_sets(true); },
        "From sets and sorted sets too. Without this, the command fails if one holds the member");
  }

  void Run(const Connection& server, const Output& output) const {
    const auto reply = server.Call(&Leaderboards::EraseMember, request);
    std::string erased = FormatCount(reply.entries(), "entry", "entries") + " on " +
                         FormatCount(reply.boards(), "board");
    if (request.include_sets()) erased += ", and from " + FormatCount(reply.sets(), "set");
    if (reply.remaining_keys().empty()) {
      return output.Show(reply, absl::StrFormat("Erased %s: %s", request.member(), erased));
    }
    if (output.json()) output.Show(reply, "");
    throw Failure(absl::StrFormat(
        "erased %s, but sets or sorted sets still hold %s: %s. Give --include-sets to erase it "
        "there too, or a --prefix that leaves them out.",
        erased, request.member(), absl::StrJoin(reply.remaining_keys(), ", ")));
  }
};

}  // namespace

void AddModerationCommands(Commands& commands) {
  commands.Add<RemoveScoreCommand>("remove", "Remove a member's score from one season");
  commands.Add<HideCommand>("hide", "Leave a member out of a board's ranks, and keep its scores");
  commands.Add<UnhideCommand>("unhide", "Put a hidden member back");
  commands.Add<ListHiddenCommand>("hidden", "List a board's hidden members");
  commands.Add<EraseCommand>("erase", "Erase a member from every board and season, for good");
}

}  // namespace rung::cli
