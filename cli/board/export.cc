#include <string>
#include <utility>

#include "cli/board/commands.h"
#include "cli/board/common.h"
#include "cli/board/whole_board.h"
#include "cli/files/score_file.h"
#include "cli/text/json.h"
#include "cli/text/unicode.h"

namespace rung::cli {
namespace {

struct ExportCommand {
  v1::TopNRequest request;

  void Declare(CLI::App& command) {
    AddBoardArgument(command, request);
    AddSeasonOption(command, request);
    AddViewOption(command, request);
  }

  void Run(const Connection& server, const Output& output) const {
    const v1::TopNResponse board = ReadWholeBoard(server, request);
    const Entries& entries = board.entries();

    constexpr size_t kWriteBytes = 64 << 10;
    const bool on_terminal = Output::OnTerminal();
    std::string text;
    if (!output.json()) {
      text = CsvHeaderLine(entries.empty() ? 0 : entries[0].tiebreakers_size()) + '\n';
    }
    for (const v1::Entry& entry : entries) {
      const std::string line = output.json() ? ToJson(entry) : CsvLine(entry);
      text += (on_terminal ? Printable(line) : line) + '\n';
      if (text.size() >= kWriteBytes) Output::WriteRaw(std::exchange(text, {}));
    }
    Output::WriteRaw(text);
    if (entries.empty()) Output::Warn(request.board() + " has no entries");
  }
};

}  // namespace

void AddExportCommand(Commands& commands) {
  commands.Add<ExportCommand>("export", "Print a whole board as CSV, or as JSON lines with --json");
}

}  // namespace rung::cli
