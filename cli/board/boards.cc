#include "cli/board/commands.h"
#include "cli/board/common.h"
#include "cli/board/settings.h"

namespace rung::cli {
namespace {

struct ListBoardsCommand {
  v1::ListBoardsRequest request;

  void Declare(CLI::App& command) {
    AddText(command, "PREFIX", *request.mutable_prefix(), "Only names that begin with this");
  }

  void Run(const Connection& server, const Output& output) {
    request.set_page_size(kMaxPageEntries);
    const auto all = server.AllPages(request);
    Table table(
        {{"BOARD"}, {"ENTRIES", Align::kRight}, {"ORDER"}, {"MODE"}, {"RANKS"}, {"SEASON"}});
    for (const v1::GetBoardResponse& item : all.boards()) {
      const v1::Board& board = item.board();
      table.AddRow({board.name(), FormatCount(item.total()), FormatOrders(board),
                    EnumWord(board.mode()), EnumWord(board.rank_style()), item.season().id()});
    }
    output.Show(all, table);
    if (table.empty()) output.Remark("No boards");
  }
};

struct CreateBoardCommand {
  std::string name;
  bool convert = false;
  SettingOptions settings;

  void Declare(CLI::App& command) {
    AddName(command, "BOARD", name, "The board's name");
    command.add_flag("--convert", convert, "Turn the sorted set of that name into the board");
    settings.Declare(command);
  }

  void Run(const Connection& server, const Output& output) const {
    settings.CheckForNewBoard();
    v1::CreateBoardRequest request;
    request.set_convert(convert);
    *request.mutable_board() = settings.ToBoard(name);
    const auto reply = server.Call(request);
    output.Show(reply, SettingsTable(reply.board(), reply.season(), reply.next_times()));
    if (!reply.created()) output.Remark("The board was already there, with these settings");
  }
};

struct ShowBoardCommand {
  v1::GetBoardRequest request;

  void Declare(CLI::App& command) { AddBoardArgument(command, request); }

  void Run(const Connection& server, const Output& output) const {
    const auto reply = server.Call(request);
    output.Show(reply,
                SettingsTable(reply.board(), reply.season(), reply.next_times(), reply.total()));
  }
};

struct UpdateBoardCommand {
  v1::GetBoardRequest lookup;
  SettingOptions settings;

  void Declare(CLI::App& command) {
    AddBoardArgument(command, lookup);
    settings.Declare(command);
  }

  void Run(const Connection& server, const Output& output) const {
    if (settings.empty()) {
      throw Failure("give a setting to change. See `rung board update --help`.", ExitCode::kUsage);
    }
    settings.CheckForUpdateOf(server.Call(lookup).board());
    v1::UpdateBoardRequest request;
    *request.mutable_board() = settings.ToBoard(lookup.board());
    *request.mutable_update_mask() = settings.Mask();
    const auto reply = server.Call(request);
    output.Show(reply, SettingsTable(reply.board(), reply.season(), reply.next_times()));
  }
};

struct DeleteBoardCommand {
  v1::DeleteBoardRequest request;

  void Declare(CLI::App& command) { AddBoardArgument(command, request); }

  void Run(const Connection& server, const Output& output) const {
    output.Show(server.Call(request), "Deleted " + request.board());
  }
};

struct ListSeasonsCommand {
  v1::ListSeasonsRequest request;

  void Declare(CLI::App& command) { AddBoardArgument(command, request); }

  void Run(const Connection& server, const Output& output) const {
    const auto all = server.AllPages(request);
    Table table({{"SEASON"}, {"STATE"}, {"ENTRIES", Align::kRight}, {"START"}, {"END"}});
    for (const auto& item : all.seasons()) {
      const v1::Season& season = item.season();
      table.AddRow({season.id(), EnumWord(season.state()), FormatCount(item.total()),
                    FormatTime(season.start_time()),
                    season.has_end_time() ? FormatTime(season.end_time()) : ""});
    }
    output.Show(all, table);
    if (table.empty()) output.Remark("No seasons");
  }
};

struct CloseSeasonCommand {
  v1::CloseSeasonRequest request;

  void Declare(CLI::App& command) {
    AddBoardArgument(command, request);
    AddText(command, "--season", *request.mutable_season(),
            "The id of the season to end, which makes the command safe to repeat");
  }

  void Run(const Connection& server, const Output& output) const {
    const auto reply = server.Call(request);
    output.Show(reply, Fields({{"ended", FormatSeason(reply.closed())},
                               {"current", FormatSeason(reply.current())}}));
  }
};

}  // namespace

void AddBoardCommands(Commands& commands) {
  commands.Add<ListBoardsCommand>("boards", "List boards");
  Commands board = commands.Family("board", "Create, show, update or delete a board");
  board.Add<CreateBoardCommand>("create", "Create a board with settings");
  board.Add<ShowBoardCommand>("show", "Show a board's settings");
  board.Add<UpdateBoardCommand>("update", "Change the settings that are given");
  board.Add<DeleteBoardCommand>("delete", "Delete a board with all its seasons");
  commands.Add<ListSeasonsCommand>("seasons", "List a board's seasons");
  commands.Add<CloseSeasonCommand>("close-season", "End the current season and open the next");
}

}  // namespace rung::cli
