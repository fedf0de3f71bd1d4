#include "absl/strings/str_format.h"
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
            "Only from boards whose names begin with this");
  }

  void Run(const Connection& server, const Output& output) const {
    const auto reply = server.Call(&Leaderboards::EraseMember, request);
    output.Show(reply, absl::StrFormat("Erased %s: %s on %s", request.member(),
                                       FormatCount(reply.entries(), "entry", "entries"),
                                       FormatCount(reply.boards(), "board")));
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
