#include <google/protobuf/struct.pb.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>

#include "absl/strings/str_format.h"
#include "cli/board/commands.h"
#include "cli/board/common.h"
#include "cli/board/importer.h"
#include "cli/files/board_fit.h"
#include "cli/files/encoding.h"
#include "cli/text/json.h"
#include "cli/text/progress.h"
#include "cli/text/unicode.h"

namespace rung::cli {
namespace {

std::string ReadWholeFile(const std::string& path) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(
      path == "-" ? stdin : std::fopen(path.c_str(), "rb"), &std::fclose);
  if (!file) throw Failure(std::strerror(errno));
  std::string bytes;
  std::array<char, 64 << 10> block;
  while (const size_t size = std::fread(block.data(), 1, block.size(), file.get())) {
    bytes.append(block.data(), size);
  }
  if (std::ferror(file.get()) != 0) throw Failure(std::strerror(errno));
  return bytes;
}

DecimalMark ParseDecimalMark(const std::string& word) {
  if (word == "point") return DecimalMark::kPoint;
  if (word == "comma") return DecimalMark::kComma;
  throw Failure(absl::StrFormat("\"%s\" is not one of point|comma", word));
}

struct ImportCommand {
  v1::AddScoreRequest target;
  std::string path;
  std::string encoding;
  ColumnNames columns;
  v1::Order order = v1::ORDER_UNSPECIFIED;
  v1::ScoreMode mode = v1::SCORE_MODE_UNSPECIFIED;
  bool count = false;
  std::optional<DecimalMark> decimal_mark;
  int32_t from_line = 0;
  bool dry_run = false;

  void Declare(CLI::App& command) {
    AddBoardArgument(command, target);
    command.add_option("FILE", path, "CSV, JSON lines or a JSON array; - for standard input")
        ->required();
    AddText(command, "--encoding", encoding, "If not UTF-8: windows-1252, utf-16 or another")
        ->type_name("NAME");
    AddText(command, "--member-column", columns.member, "The column of members")
        ->capture_default_str();
    CLI::Option* score = AddText(command, "--score-column", columns.score, "The column of scores")
                             ->capture_default_str();
    AddText(command, "--team-column", columns.team, "The column of the teams that rows score for");
    AddText(command, "--pool-column", columns.pool, "The column of pools, in a league");
    AddEnum(command, "--mode", mode, "What a row does to an entry (default: the board's mode)");
    AddEnum(command, "--order", order, "For a new board; ascending if lower is better");
    command.add_flag("--count", count, "Add one point for each row")->excludes(score);
    AddSeasonOption(command, target);
    AddParsed(command, "--decimal", "point|comma", "The decimal mark, if the file does not show it",
              [this](const std::string& word) { decimal_mark = ParseDecimalMark(word); });
    AddCount(command, "--from-line", from_line,
             "Skip the rows before this line, or this object of an array");
    command.add_flag("--dry-run", dry_run, "Check the file and write nothing");
  }

  void Run(const Connection& server, const Output& output) {
    SettleMode();
    std::vector<ScoreRow> rows;
    NameFileOnFailure([&] { rows = ReadScores(ReadText(), columns, decimal_mark); });
    if (const auto warning = FindLookalikes(rows)) Output::Warn(*warning);
    // Ranks say how the score is ordered, and nothing about another column.
    const bool is_score = ColumnKey(columns.score) == kScoreColumn;
    v1::Board implied = is_score ? SettingsImpliedBy(rows) : v1::Board();
    if (order != v1::ORDER_UNSPECIFIED) implied.set_order(order);
    implied.set_teams(!columns.team.empty());
    const bool order_is_known = implied.order() != v1::ORDER_UNSPECIFIED;
    std::erase_if(rows, [&](const ScoreRow& row) { return row.place.number < from_line; });

    const Importer importer(server, target, rows, implied);
    CheckOrder(importer);
    NameFileOnFailure([&] { importer.Check(); });
    if (importer.is_new() && !order_is_known && std::ranges::any_of(rows, &ScoreRow::is_time)) {
      Output::Warn(
          "the scores are times, and the longest ranks first. For the shortest, import into a new "
          "board with --order ascending.");
    }
    if (!dry_run) {
      if (const std::optional<v1::Board> board = importer.CreateBoard()) {
        output.Remark(absl::StrFormat("Created %s to fit the file: %s; %s ranks%s", board->name(),
                                      FormatOrders(*board), EnumWord(board->rank_style()),
                                      board->teams() ? "; teams" : ""));
      }
      importer.Write();
    }
    Report(output, std::ssize(rows));
  }

  std::string ReadText() const {
    return encoding.empty() ? ReadWholeFile(path) : ConvertToUtf8(ReadWholeFile(path), encoding);
  }

  void CheckOrder(const Importer& importer) const {
    if (order == v1::ORDER_UNSPECIFIED || order == importer.order()) return;
    throw Failure(absl::StrFormat(
        "nothing was imported: %s exists or has a template, and its order is %s. Leave out "
        "--order, or name a new board.",
        target.board(), EnumWord(importer.order())));
  }

  void SettleMode() {
    if (columns.member.empty() || columns.score.empty()) {
      throw Failure("a column's name cannot be empty", ExitCode::kUsage);
    }
    if (count && mode != v1::SCORE_MODE_UNSPECIFIED && mode != v1::SCORE_MODE_INCREMENT) {
      throw Failure("--count adds points, so leave out --mode", ExitCode::kUsage);
    }
    if (count) columns.score.clear();
    target.set_mode(count ? v1::SCORE_MODE_INCREMENT : mode);
  }

  void NameFileOnFailure(const std::function<void()>& check) const {
    try {
      check();
    } catch (const Failure& failure) {
      throw Failure(absl::StrFormat("nothing was imported from %s: %s",
                                    path == "-" ? "standard input" : path, failure.what()),
                    failure.code());
    }
  }

  void Report(const Output& output, int64_t rows) const {
    google::protobuf::Struct summary;
    auto& fields = *summary.mutable_fields();
    fields["board"].set_string_value(target.board());
    fields["rows"].set_number_value(static_cast<double>(rows));
    output.Show(summary, absl::StrFormat("%s %s into %s", dry_run ? "Would import" : "Imported",
                                         FormatCount(rows, "row"), target.board()));
  }
};

}  // namespace

void AddImportCommand(Commands& commands) {
  commands.Add<ImportCommand>("import", "Check a file of scores, then add them to a board");
}

}  // namespace rung::cli
