#include <algorithm>
#include <cmath>
#include <cstdint>

#include "absl/strings/str_format.h"
#include "cli/board/commands.h"
#include "cli/board/common.h"
#include "cli/board/whole_board.h"

namespace rung::cli {
namespace {

// Rounded down, so that only a leader is shown at 100.
std::string FormatPercentile(double percentile) {
  return FormatScore(std::floor(percentile * 10 + 1e-9) / 10);
}

struct AddCommand {
  v1::AddScoreRequest request;
  v1::ScoreMode mode = v1::SCORE_MODE_UNSPECIFIED;
  int32_t passed = 0;

  void Declare(CLI::App& command) {
    AddBoardArgument(command, request);
    AddMemberArgument(command, request);
    AddScoreArguments(command, request, "The score, or the amount to add");
    AddEnum(command, "--mode", mode, "What the score does to an entry (default: the board's mode)");
    AddMetadataOption(command, request);
    AddSeasonOption(command, request);
    AddText(command, "--team", *request.mutable_team(), "The team that the score is for");
    AddText(command, "--pool", *request.mutable_pool(), "In a league, whom to share a cohort with");
    AddCount(command, "--passed", passed, "Also name up to this many members that it overtook");
    AddText(command, "--request-id", *request.mutable_request_id(),
            "Makes the command safe to repeat, for ten minutes by default");
  }

  void Run(const Connection& server, const Output& output) {
    request.set_mode(mode);
    request.set_passed_limit(passed);
    const auto reply = server.Call(request);
    output.Show(reply, ChangeTable(reply));
    for (const v1::Entry& entry : reply.passed()) output.Remark("Passed " + entry.member());
  }
};

struct TopCommand {
  v1::TopNRequest request;
  int32_t n = 10;
  int32_t from_rank = 0;
  bool watch = false;

  void Declare(CLI::App& command) {
    AddBoardArgument(command, request);
    AddCount(command, "-n", n, "How many entries");
    CLI::Option* from = AddCount(command, "--from-rank", from_rank, "Start at this rank");
    AddReadOptions(command, request);
    command.add_flag("--watch", watch, "Show the top again whenever it changes, until Ctrl-C")
        ->excludes(from);
  }

  void Run(const Connection& server, const Output& output) {
    watch ? Watch(server, output) : List(server, output);
  }

  void List(const Connection& server, const Output& output) {
    request.set_start_rank(from_rank);
    request.set_n(n);
    v1::TopNResponse top = server.Call(request);
    if (top.entries_size() < n && !top.next_page_token().empty()) top = ReadPastOnePage(server);
    output.Show(top, EntryTable(top.entries()));
    output.Remark(FormatShare(top.entries_size(), top.total(), top.season()));
  }

  v1::TopNResponse ReadPastOnePage(const Connection& server) const {
    const size_t limit = from_rank > 1 ? SIZE_MAX : static_cast<size_t>(n);
    v1::TopNResponse top = ReadWholeBoard(server, request, limit);
    Entries& entries = *top.mutable_entries();
    entries.erase(entries.begin(), std::ranges::find_if(entries, [&](const v1::Entry& entry) {
                    return entry.rank() >= from_rank;
                  }));
    if (entries.size() > n) entries.erase(entries.begin() + n, entries.end());
    return top;
  }

  void Watch(const Connection& server, const Output& output) const {
    if (n > kMaxPageEntries) {
      throw Failure(absl::StrFormat("--watch shows at most %d entries", kMaxPageEntries),
                    ExitCode::kUsage);
    }
    v1::WatchTopNRequest watched;
    watched.set_board(request.board());
    watched.set_season(request.season());
    watched.set_n(n);
    watched.set_view(request.view());
    watched.set_with_times(request.with_times());

    constexpr std::string_view kClearScreen = "\x1b[H\x1b[J";
    server.Check(server.client().Watch(watched, [&](const v1::WatchTopNResponse& top) {
      if (!output.json()) Output::WriteRaw(Output::OnTerminal() ? kClearScreen : "\n");
      output.Show(top, EntryTable(top.entries()));
      output.Remark(FormatShare(top.entries_size(), top.total(), top.season()));
      return true;
    }));
  }
};

struct RankCommand {
  v1::RankRequest request;

  void Declare(CLI::App& command) {
    AddBoardArgument(command, request);
    AddMemberArgument(command, request);
    AddReadOptions(command, request);
    AddAsMemberOption(command, request);
  }

  void Run(const Connection& server, const Output& output) const {
    const auto reply = server.Call(request);
    output.Show(reply,
                EntryTable(reply.entry(), "percentile " + FormatPercentile(reply.percentile())));
    output.Remark(FormatShare(1, reply.total(), reply.season()));
  }
};

struct AroundCommand {
  v1::AroundRequest request;
  int32_t n = 10;

  void Declare(CLI::App& command) {
    AddBoardArgument(command, request);
    AddMemberArgument(command, request);
    AddCount(command, "-n", n, "How many entries in all, up to 1,000");
    AddReadOptions(command, request);
    AddAsMemberOption(command, request);
  }

  void Run(const Connection& server, const Output& output) {
    request.set_n(n);
    const auto reply = server.Call(request);
    output.Show(reply, EntryTable(reply.entries(), request.member(), "<"));
    output.Remark(FormatShare(reply.entries_size(), reply.total(), reply.season()));
  }
};

struct FriendsCommand {
  v1::RankAmongRequest request;
  std::vector<std::string> members;

  void Declare(CLI::App& command) {
    AddBoardArgument(command, request);
    AddNames(command, "MEMBER", members, "Members of the group");
    AddText(command, "--set", *request.mutable_set(), "A set whose members are in the group too");
    AddReadOptions(command, request);
  }

  void Run(const Connection& server, const Output& output) {
    if (members.empty() && request.set().empty()) {
      throw Failure("name some members, or a set of them with --set", ExitCode::kUsage);
    }
    request.mutable_members()->Assign(members.begin(), members.end());
    request.set_n(INT32_MAX);  // One page is one instant, so nobody moves between two.
    const auto group = server.AllPages(request);
    output.Show(group, EntryTable(group.entries()));
    output.Remark(FormatShare(group.entries_size(), group.total(), group.season()));
  }
};

struct RankOfScoreCommand {
  v1::RankOfScoreRequest request;

  void Declare(CLI::App& command) {
    AddBoardArgument(command, request);
    AddScoreArguments(command, request, "A newcomer's score");
    AddSeasonOption(command, request);
    AddViewOption(command, request);
  }

  void Run(const Connection& server, const Output& output) const {
    const auto reply = server.Call(request);
    output.Show(reply, Fields({{"rank", std::to_string(reply.rank())},
                               {"percentile", FormatPercentile(reply.percentile())}}));
    output.Remark(FormatShare(reply.total(), reply.total(), reply.season()));
  }
};

struct HistogramCommand {
  v1::HistogramRequest request;

  void Declare(CLI::App& command) {
    AddBoardArgument(command, request);
    AddParsed(command, "EDGES", "NUMBER,...",
              "Where one count ends and the next begins, lowest first",
              [this](const std::string& list) {
                for (const auto& text : SplitList(list)) request.add_edges(ParseScore(text));
              })
        ->required();
    AddSeasonOption(command, request);
    AddViewOption(command, request);
  }

  void Run(const Connection& server, const Output& output) const {
    const auto reply = server.Call(request);
    const auto edge = [&](int i) {
      return i < 0 || i == request.edges_size() ? "" : FormatScore(request.edges(i));
    };
    Table table({{"FROM", Align::kRight}, {"BELOW", Align::kRight}, {"ENTRIES", Align::kRight}});
    for (int i = 0; i < reply.counts_size(); ++i) {
      table.AddRow({edge(i - 1), edge(i), FormatCount(reply.counts(i))});
    }
    output.Show(reply, table);
    output.Remark(FormatShare(reply.total(), reply.total(), reply.season()));
  }
};

}  // namespace

void AddScoreCommands(Commands& commands) {
  commands.Add<AddCommand>("add", "Submit a score");
  commands.Add<TopCommand>("top", "Show the best entries of a board");
  commands.Add<RankCommand>("rank", "Show a member's rank");
  commands.Add<AroundCommand>("around", "Show a member and its neighbours");
  commands.Add<FriendsCommand>("friends", "Rank a group of members among themselves");
  commands.Add<RankOfScoreCommand>("rank-of", "Show the rank that a score would get");
  commands.Add<HistogramCommand>("histogram", "Count the entries in ranges of scores");
}

}  // namespace rung::cli
