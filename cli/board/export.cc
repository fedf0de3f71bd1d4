#include "cli/board/commands.h"
#include "cli/board/common.h"
#include "cli/files/score_file.h"
#include "cli/text/json.h"
#include "cli/text/progress.h"
#include "cli/text/unicode.h"

namespace rung::cli {
namespace {

struct ExportCommand {
  v1::TopNRequest request;

  void Declare(CLI::App& command) {
    AddBoardArgument(command, request);
    AddSeasonOption(command, request);
  }

  void Run(const Connection& server, const Output& output) {
    request.set_n(kMaxPageEntries);
    const bool on_terminal = Output::OnTerminal();
    std::optional<Progress> progress;
    int64_t exported = 0;
    int64_t total = 0;
    server.ForEachPage(&Leaderboards::TopN, request, [&](const v1::TopNResponse& page) {
      std::string text;
      for (const std::string& line : Lines(page, output.json(), /*is_first=*/!progress)) {
        text += (on_terminal ? Printable(line) : line) + '\n';
      }
      Output::WriteRaw(text);
      if (!progress) progress.emplace("Exporting", "entries", page.total());
      if (!on_terminal) progress->Advance(page.entries_size());
      exported += page.entries_size();
      total = page.total();
      return true;
    });
    progress.reset();

    if (exported == 0) Output::Warn(request.board() + " has no entries");
    if (exported != total) {
      Output::Warn(
          "the board changed during the export, so members that moved may be missing or "
          "repeated. A closed season exports exactly.");
    }
  }

  static std::vector<std::string> Lines(const v1::TopNResponse& page, bool json, bool is_first) {
    std::vector<std::string> lines;
    if (is_first && !json) {
      lines.push_back(
          CsvHeaderLine(page.entries().empty() ? 0 : page.entries(0).tiebreakers_size()));
    }
    for (const v1::Entry& entry : page.entries()) {
      lines.push_back(json ? ToJson(entry) : CsvLine(entry));
    }
    return lines;
  }
};

}  // namespace

void AddExportCommand(Commands& commands) {
  commands.Add<ExportCommand>("export", "Print a whole board as CSV, or as JSON lines with --json");
}

}  // namespace rung::cli
