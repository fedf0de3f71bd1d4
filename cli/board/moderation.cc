#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "cli/board/commands.h"
#include "cli/board/common.h"

namespace rung::cli {
namespace {

std::string FormatBoardsUnder(const std::string& prefix) {
  return prefix.empty() ? "every board" : prefix + "*";
}

struct MemberCommand {
  v1::GetMemberRequest request;

  void Declare(CLI::App& command) {
    AddMemberArgument(command, request);
    AddText(command, "--prefix", *request.mutable_prefix(),
            "Only boards whose names begin with this");
    AddViewOption(command, request);
  }

  void Run(const Connection& server, const Output& output) {
    request.set_page_size(kMaxPageEntries);
    request.set_with_times(true);
    const auto all = server.AllPages(request);
    Table table({{"BOARD"},
                 {"SEASON"},
                 {"RANK", Align::kRight},
                 {"SCORE", Align::kRight},
                 {"UPDATED"},
                 {""}});
    for (const auto& item : all.boards()) {
      const v1::Entry& entry = item.entry();
      table.AddRow({item.board(), item.season().id(), std::to_string(entry.rank()),
                    FormatScore(entry.score()),
                    entry.has_update_time() ? FormatTime(entry.update_time()) : "",
                    item.hidden() ? "hidden" : ""});
    }
    output.Show(all, table);
    if (table.empty()) output.Remark("No entries");
  }
};

struct CorrectCommand {
  v1::CorrectScoreRequest request;

  void Declare(CLI::App& command) {
    AddBoardArgument(command, request);
    AddMemberArgument(command, request);
    AddScoreArguments(command, request, "The right score");
    AddMetadataOption(command, request);
    AddSeasonOption(command, request);
    AddText(command, "--team", *request.mutable_team(),
            "The team that it counts for (default: the one that the entry has earned for)");
  }

  void Run(const Connection& server, const Output& output) const {
    const auto reply = server.Call(request);
    output.Show(reply, ChangeTable(reply));
  }
};

struct BanCommand {
  v1::BanMemberRequest request;

  void Declare(CLI::App& command) {
    AddMemberArgument(command, request);
    AddText(command, "--prefix", *request.mutable_prefix(),
            "Only on boards whose names begin with this");
  }

  void Run(const Connection& server, const Output& output) const {
    const auto reply = server.Call(request);
    output.Show(reply, absl::StrFormat("%s %s banned on %s", request.member(),
                                       reply.changed() ? "is now" : "was already",
                                       FormatBoardsUnder(reply.prefix())));
  }
};

struct UnbanCommand {
  v1::UnbanMemberRequest request;

  void Declare(CLI::App& command) {
    AddMemberArgument(command, request);
    AddText(command, "--prefix", *request.mutable_prefix(), "The prefix that the ban was given");
  }

  void Run(const Connection& server, const Output& output) const {
    const auto reply = server.Call(request);
    output.Show(reply, absl::StrFormat("%s %s ban for %s", request.member(),
                                       reply.changed() ? "no longer has a" : "had no",
                                       FormatBoardsUnder(reply.prefix())));
  }
};

struct ListBansCommand {
  v1::ListBansRequest request;

  void Declare(CLI::App& command) {
    AddText(command, "MEMBER", *request.mutable_member(), "Only this member's");
    AddText(command, "--prefix", *request.mutable_prefix(), "Only prefixes that begin with this");
  }

  void Run(const Connection& server, const Output& output) {
    request.set_page_size(kMaxPageEntries);
    const auto all = server.AllPages(request);
    Table table({{"MEMBER"}, {"BOARDS"}, {""}});
    for (const auto& ban : all.bans()) {
      table.AddRow({ban.member(), ban.prefix() + "*",
                    ban.unfinished() ? "unfinished: ban or unban again" : ""});
    }
    output.Show(all, table);
    if (table.empty()) output.Remark("No bans");
  }
};

struct RemoveScoreCommand {
  v1::RemoveScoreRequest request;

  void Declare(CLI::App& command) {
    AddBoardArgument(command, request);
    AddMemberArgument(command, request);
    AddSeasonOption(command, request);
  }

  void Run(const Connection& server, const Output& output) const {
    const auto reply = server.Call(request);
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
    const auto reply = server.Call(request);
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
    const auto reply = server.Call(request);
    output.Show(reply,
                request.member() + (reply.changed() ? " is no longer hidden" : " was not hidden"));
  }
};

struct ListHiddenCommand {
  v1::ListHiddenMembersRequest request;

  void Declare(CLI::App& command) { AddBoardArgument(command, request); }

  void Run(const Connection& server, const Output& output) {
    request.set_page_size(kMaxPageEntries);
    const auto all = server.AllPages(request);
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
    const auto reply = server.Call(request);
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
  commands.Add<MemberCommand>("member", "Show a member's entry on every board");
  commands.Add<CorrectCommand>("correct", "Set a member's score, even in a closed season");
  commands.Add<RemoveScoreCommand>("remove", "Remove a member's score from one season");
  commands.Add<HideCommand>("hide", "Leave a member out of a board's ranks, and keep its scores");
  commands.Add<UnhideCommand>("unhide", "Put a hidden member back");
  commands.Add<ListHiddenCommand>("hidden", "List a board's hidden members");
  commands.Add<BanCommand>("ban", "Hide a member on every board, future ones too");
  commands.Add<UnbanCommand>("unban", "Lift a ban");
  commands.Add<ListBansCommand>("bans", "List bans");
  commands.Add<EraseCommand>("erase", "Erase a member from every board and season, for good");
}

}  // namespace rung::cli
