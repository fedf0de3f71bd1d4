#include <algorithm>
#include <optional>
#include <tuple>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "cli/files/csv.h"
#include "cli/files/encoding.h"
#include "cli/files/rows.h"

namespace rung::cli {
namespace {

constexpr std::string_view kDelimiters = ",;\t|";
constexpr int64_t kMaxHeaderLine = 100;
constexpr size_t kMaxHeaderBytes = 64 << 10;

// A line, read with some delimiter, that may be the header.
struct Header {
  LineReader start;
  char delimiter = ',';
  std::vector<std::string> titles;
  size_t width = 0;

  // Files that were joined repeat their header, each behind its own byte-order mark.
  bool IsRepeatedBy(const std::vector<std::string>& cells) const {
    if (cells.size() != titles.size()) return false;
    if (!std::equal(cells.begin() + 1, cells.end(), titles.begin() + 1)) return false;
    if (!cells[0].starts_with(kByteOrderMark)) return cells[0] == titles[0];
    const std::string first = cells[0].substr(kByteOrderMark.size());
    return first == titles[0] || first == '"' + titles[0] + '"';
  }

  bool Has(const std::string& name) const {
    return !name.empty() && !MatchingColumns(titles, name).empty();
  }
};

Header ReadHeader(const LineReader& start, char delimiter) {
  try {
    CsvRecord record = *CsvReader(start.Limited(kMaxHeaderBytes), delimiter).Next();
    return {start, delimiter, std::move(record.cells), record.width};
  } catch (const Failure&) {
    return {start, delimiter};  // A title row need not be CSV.
  }
}

Failure MissingColumn(std::string_view text, const Header& best, const ColumnNames& names) {
  if (best.titles.empty()) return Failure("the file is empty");
  const std::string titles = absl::StrJoin(best.titles, ", ");
  if (titles.find('\0') != titles.npos) return NotUtf8(best.start.number());
  const size_t json = std::min({text.find("\n{\""), text.find("\n[{"), text.find("\n[\n")});
  if (json != text.npos) {
    return BadLine(LineAfter(text.substr(0, json + 1)),
                   "JSON seems to begin here. Delete the lines around it.");
  }
  const bool has_member = best.Has(names.member);
  return Failure(absl::StrFormat(
      "no header row has a column named %s; line %d has %s. Name the column with %s.",
      Quoted(has_member ? names.score : names.member), best.start.number(), Quoted(titles),
      has_member ? "--score-column, or score a point a row with --count" : "--member-column"));
}

// The first line that has the wanted columns, split in the way that gives it the most. A line of
// one cell may be only a title, so it is the header only if no wider line will do.
Header FindHeader(std::string_view text, const ColumnNames& names) {
  const auto fit = [&](const Header& header) {
    return std::tuple(header.Has(names.member) + header.Has(names.score), header.titles.size());
  };
  const auto will_do = [&](const Header& header) {
    return header.Has(names.member) && (names.score.empty() || header.Has(names.score));
  };
  LineReader lines(text);
  Header best{lines};
  for (; !lines.done() && lines.number() <= kMaxHeaderLine; lines.Next()) {
    for (const char delimiter : kDelimiters) {
      Header header = ReadHeader(lines, delimiter);
      if (fit(header) > fit(best)) best = std::move(header);
    }
    if (will_do(best) && best.titles.size() > 1) break;
  }
  if (!will_do(best)) throw MissingColumn(text, best, names);
  return best;
}

// Which cell of a record holds what.
class CsvLayout {
 public:
  CsvLayout(Header header, const ColumnNames& names)
      : header_(std::move(header)), member_(Use(names.member)) {
    if (!names.team.empty()) team_ = Require(names.team, "--team-column");
    if (!names.pool.empty()) pool_ = Require(names.pool, "--pool-column");
    if (names.score.empty()) return;
    score_ = Use(names.score);
    rank_ = Use(kRankColumn);
    metadata_ = Use(kMetadataColumn);
    while (const auto column = Use(TiebreakerColumn(tiebreakers_.size()))) {
      tiebreakers_.push_back(*column);
    }
  }

  void ForEachRow(const std::function<void(TextRow)>& visit) const {
    CsvReader reader(header_.start, header_.delimiter);
    while (const std::optional<CsvRecord> record = reader.Next()) {
      if (!record->cells.empty() && !header_.IsRepeatedBy(record->cells)) visit(ToRow(*record));
    }
  }

 private:
  std::optional<size_t> Use(const std::string& name) {
    const std::optional<size_t> column = FindColumn(header_.titles, name, {header_.start.number()});
    if (column) used_width_ = std::max(used_width_, *column + 1);
    return column;
  }

  size_t Require(const std::string& name, std::string_view option) {
    if (const std::optional<size_t> column = Use(name)) return *column;
    throw BadLine(header_.start.number(),
                  absl::StrFormat("the header has no column named %s. Name the column with %s.",
                                  Quoted(name), option));
  }

  // A bare delimiter in a value pushes the cells after it along, perhaps only into empty ones.
  bool MayBeShifted(const CsvRecord& record) const {
    return record.cells.size() >
           (record.width > header_.width ? used_width_ : header_.titles.size());
  }

  TextRow ToRow(const CsvRecord& record) const {
    if (MayBeShifted(record)) {
      throw BadLine(record.line,
                    absl::StrFormat("the row has %d cells and the header has %d. Name every "
                                    "column, and put quotes around a value that holds \"%c\".",
                                    record.width, header_.titles.size(), header_.delimiter));
    }
    if (record.width == 1 && header_.titles.size() > 1) {  // A footnote, say.
      throw BadLine(record.line, absl::StrFormat("%s is one cell, and the header has %d",
                                                 Quoted(record.cells[0]), header_.titles.size()));
    }
    const auto cell = [&](std::optional<size_t> column) {
      return column && *column < record.cells.size() ? record.cells[*column] : std::string();
    };
    TextRow row{.place = {record.line},
                .member = std::string(CellText(cell(member_))),
                .team = std::string(CellText(cell(team_))),
                .pool = std::string(CellText(cell(pool_))),
                .score = {cell(score_)},
                .rank = {cell(rank_)}};
    if (metadata_) row.metadata = std::string(CellText(cell(metadata_)));
    for (const size_t column : tiebreakers_) row.tiebreakers.push_back({cell(column)});
    return row;
  }

  Header header_;
  size_t used_width_ = 0;  // Up to the last column that is read.
  std::optional<size_t> member_;
  std::optional<size_t> team_;
  std::optional<size_t> pool_;
  std::optional<size_t> score_;
  std::optional<size_t> rank_;
  std::optional<size_t> metadata_;
  std::vector<size_t> tiebreakers_;
};

}  // namespace

RowSource CsvRows(std::string_view text, const ColumnNames& names) {
  const Header header = FindHeader(text, names);
  return {.for_each = std::bind_front(&CsvLayout::ForEachRow, CsvLayout(header, names)),
          .plain_is_point = header.delimiter == ','};
}

}  // namespace rung::cli
