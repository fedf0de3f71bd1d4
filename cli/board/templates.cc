#include "cli/board/commands.h"
#include "cli/board/common.h"
#include "cli/board/settings.h"

namespace rung::cli {
namespace {

std::string Pattern(const v1::Template& stored) { return stored.prefix() + "*"; }

template <typename Reply>
void ShowTemplate(const Reply& reply, const Output& output) {
  const v1::Template& stored = reply.template_();
  if (stored.must_exist()) return output.Show(reply, "A score creates no board " + Pattern(stored));
  v1::Board board = stored.board();
  board.set_name(Pattern(stored));
  output.Show(reply, SettingsTable(board, {}, {}));
}

template <typename Request>
void AddPrefixArgument(CLI::App& command, Request& request) {
  AddText(command, "PREFIX", *request.mutable_prefix(), "How the boards' names begin")->required();
}

struct ListTemplatesCommand {
  v1::ListTemplatesRequest request;

  void Declare(CLI::App& command) {
    AddText(command, "PREFIX", *request.mutable_prefix(), "Only prefixes that begin with this");
  }

  void Run(const Connection& server, const Output& output) const {
    const auto all = server.AllPages(request);
    Table table({{"BOARDS"}, {"ORDER"}, {"MODE"}, {"RANKS"}, {""}});
    for (const v1::Template& stored : all.templates()) {
      const v1::Board& board = stored.board();
      table.AddRow({Pattern(stored), FormatOrders(board), EnumWord(board.mode()),
                    EnumWord(board.rank_style()), stored.must_exist() ? "must exist" : ""});
    }
    output.Show(all, table);
    if (table.empty()) output.Remark("No templates");
  }
};

struct SetTemplateCommand {
  v1::SetTemplateRequest request;
  bool must_exist = false;
  SettingOptions settings;

  void Declare(CLI::App& command) {
    AddPrefixArgument(command, request);
    command.add_flag("--must-exist", must_exist, "Refuse a score to a board that is missing");
    settings.Declare(command);
  }

  void Run(const Connection& server, const Output& output) {
    if (must_exist && !settings.empty()) {
      throw Failure("with --must-exist no board is created, so leave out its settings",
                    ExitCode::kUsage);
    }
    settings.CheckForNewBoard();
    request.set_must_exist(must_exist);
    if (!must_exist) *request.mutable_board() = settings.ToBoard("");
    ShowTemplate(server.Call(request), output);
  }
};

struct ShowTemplateCommand {
  v1::GetTemplateRequest request;

  void Declare(CLI::App& command) { AddBoardArgument(command, request); }

  void Run(const Connection& server, const Output& output) const {
    const auto reply = server.Call(request);
    if (reply.has_template_()) return ShowTemplate(reply, output);
    throw Failure("no template applies to " + request.board(), ExitCode::kNotFound);
  }
};

struct DeleteTemplateCommand {
  v1::DeleteTemplateRequest request;

  void Declare(CLI::App& command) { AddPrefixArgument(command, request); }

  void Run(const Connection& server, const Output& output) const {
    output.Show(server.Call(request), "Deleted the template for " + request.prefix() + "*");
  }
};

}  // namespace

void AddTemplateCommands(Commands& commands) {
  commands.Add<ListTemplatesCommand>("templates", "List templates");
  Commands family = commands.Family("template", "Set, show or delete a template for new boards");
  family.Add<SetTemplateCommand>("set",
                                 "Give the settings that a first score creates a board with");
  family.Add<ShowTemplateCommand>("show", "Show the template that applies to a name");
  family.Add<DeleteTemplateCommand>("delete", "Delete a template");
}

}  // namespace rung::cli
