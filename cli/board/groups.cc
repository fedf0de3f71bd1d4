#include "absl/strings/str_format.h"
#include "cli/board/commands.h"
#include "cli/board/common.h"

namespace rung::cli {
namespace {

// "Tier 2 (silver), cohort 14 of pool eu"
std::string FormatSeat(const v1::GetCohortResponse& reply) {
  std::string text = absl::StrFormat("Tier %d", reply.tier());
  if (!reply.tier_name().empty()) text += " (" + reply.tier_name() + ")";
  if (reply.cohort() == 0) return text + ", with no seat in season " + reply.season().id();
  absl::StrAppendFormat(&text, ", cohort %d", reply.cohort());
  if (!reply.pool().empty()) text += " of pool " + reply.pool();
  return text + ", in season " + FormatSeason(reply.season());
}

struct CohortCommand {
  v1::GetCohortRequest request;

  void Declare(CLI::App& command) {
    AddBoardArgument(command, request);
    AddMemberArgument(command, request);
    AddSeasonOption(command, request);
    AddTimesOption(command, request);
    AddAsMemberOption(command, request);
  }

  void Run(const Connection& server, const Output& output) const {
    const auto reply = server.Call(request);
    if (reply.entries().empty()) return output.Show(reply, FormatSeat(reply));
    output.Show(reply, EntryTable(reply.entries(), request.member(), "<"));
    output.Remark(FormatSeat(reply));
  }
};

struct SetTierCommand {
  v1::SetTierRequest request;
  int32_t tier = 0;

  void Declare(CLI::App& command) {
    AddBoardArgument(command, request);
    AddMemberArgument(command, request);
    AddCount(command, "TIER", tier, "From 1, the lowest")->required();
  }

  void Run(const Connection& server, const Output& output) {
    request.set_tier(tier);
    const auto reply = server.Call(request);
    output.Show(reply, absl::StrFormat("%s is now in tier %d, and was in tier %d", request.member(),
                                       tier, reply.previous_tier()));
  }
};

struct TeamCommand {
  v1::GetTeamRequest request;
  int32_t n = 100;

  void Declare(CLI::App& command) {
    AddBoardArgument(command, request);
    AddName(command, "TEAM", *request.mutable_team(), "The team's name");
    AddCount(command, "-n", n, "How many members");
    AddSeasonOption(command, request);
    AddTimesOption(command, request);
  }

  void Run(const Connection& server, const Output& output) {
    request.set_n(n);
    v1::GetTeamResponse all;
    server.ForEachPage(request, [&](const v1::GetTeamResponse& page) {
      all.clear_team();
      all.MergeFrom(page);
      return all.entries_size() < n;
    });
    Entries& entries = *all.mutable_entries();
    if (entries.size() > n) entries.erase(entries.begin() + n, entries.end());
    output.Show(all, EntryTable(entries));
    output.Remark(absl::StrFormat("%s is ranked %d with %s. %s", request.team(), all.team().rank(),
                                  FormatScore(all.team().score()),
                                  FormatShare(entries.size(), all.total(), all.season())));
  }
};

}  // namespace

void AddGroupCommands(Commands& commands) {
  commands.Add<CohortCommand>("cohort", "Show a member's tier and cohort in a league");
  commands.Add<SetTierCommand>("set-tier", "Put a member in a tier of a league");
  commands.Add<TeamCommand>("team", "Show what a team's members earned for it");
}

}  // namespace rung::cli
