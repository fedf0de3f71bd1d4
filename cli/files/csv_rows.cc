#include <algorithm>
#include <optional>
#include <tuple>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "cli/files/csv.h"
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

  // A title that is spelled exactly so wins over those that only resemble it.
  std::vector<size_t> Matches(const std::string& name) const {
    std::vector<size_t> exact;
    std::vector<size_t> similar;
    const std::string key = ColumnKey(name);
    for (size_t i = 0; i < titles.size(); ++i) {
      if (titles[i] == name) exact.push_back(i);
      if (ColumnKey(titles[i]) == key) similar.push_back(i);
    }
    return exact.empty() ? similar : exact;
  }

  bool Has(const std::string& name) const { return !name.empty() && !Matches(name).empty(); }

  std::optional<size_t> Find(const std::string& name) const {
    const std::vector<size_t> matches = Matches(name);
    if (matches.size() > 1) {
      throw BadLine(start.number(),
                    absl::StrFormat("columns %d and %d are both named %s. Rename one of them.",
                                    matches[0] + 1, matches[1] + 1, Quoted(name)));
    }
    return matches.empty() ? std::nullopt : std::optional(matches[0]);
  }
};

Header ReadHeader(const LineReader& start, char delimiter) {
  try {
    return {start, delimiter, CsvReader(start.Limited(kMaxHeaderBytes), delimiter).Next()->cells};
  } catch (const Failure&) {
    return {start, delimiter};  // A title row need not be CSV.
  }
}

Failure MissingColumn(const Header& best, const ColumnNames& names) {
  if (best.titles.empty()) return Failure("the file is empty");
  const std::string titles = absl::StrJoin(best.titles, ", ");
  if (titles.find('\0') != titles.npos) {
    return BadLine(best.start.number(), "the file has zero bytes, so it is not UTF-8 text");
  }
  const bool has_member = best.Has(names.member);
  return Failure(absl::StrFormat(
      "no header row has a column named %s; line %d has %s. Name the column with %s.",
      Quoted(has_member ? names.score : names.member), best.start.number(), Quoted(titles),
      has_member ? "--score-column, or score a point a row with --count" : "--member-column"));
}

// The first line that has the wanted columns, split in the way that gives it the most.
Header FindHeader(std::string_view text, const ColumnNames& names) {
  const auto fit = [&](const Header& header) {
    return std::tuple(header.Has(names.member) + header.Has(names.score), header.titles.size());
  };
  LineReader lines(text);
  Header best{lines};
  for (; !lines.done() && lines.number() <= kMaxHeaderLine; lines.Next()) {
    for (const char delimiter : kDelimiters) {
      Header header = ReadHeader(lines, delimiter);
      if (fit(header) > fit(best)) best = std::move(header);
    }
    if (best.Has(names.member) && (names.score.empty() || best.Has(names.score))) return best;
  }
  throw MissingColumn(best, names);
}

// Which cell of a record holds what.
class CsvLayout {
 public:
  CsvLayout(Header header, const ColumnNames& names)
      : header_(std::move(header)), member_(header_.Find(names.member)) {
    if (names.score.empty()) return;
    score_ = header_.Find(names.score);
    rank_ = header_.Find(kRankColumn);
    metadata_ = header_.Find(kMetadataColumn);
    while (const auto column = header_.Find(TiebreakerColumn(tiebreakers_.size()))) {
      tiebreakers_.push_back(*column);
    }
  }

  void ForEachRow(const std::function<void(TextRow)>& visit) const {
    CsvReader reader(header_.start, header_.delimiter);
    while (const std::optional<CsvRecord> record = reader.Next()) {
      // Files that were joined repeat their header.
      if (!record->cells.empty() && record->cells != header_.titles) visit(ToRow(*record));
    }
  }

 private:
  TextRow ToRow(const CsvRecord& record) const {
    if (record.cells.size() > header_.titles.size()) {
      throw BadLine(record.line,
                    absl::StrFormat("the row has %d cells and the header has %d. Name every "
                                    "column, and put quotes around a value that holds \"%c\".",
                                    record.cells.size(), header_.titles.size(), header_.delimiter));
    }
    if (!record.has_delimiter && header_.titles.size() > 1) {  // A footnote, say.
      throw BadLine(record.line, absl::StrFormat("%s is one cell, and the header has %d",
                                                 Quoted(record.cells[0]), header_.titles.size()));
    }
    const auto cell = [&](std::optional<size_t> column) {
      return column && *column < record.cells.size() ? record.cells[*column] : std::string();
    };
    TextRow row{.line = record.line,
                .member = std::string(CellText(cell(member_))),
                .score = cell(score_),
                .rank = cell(rank_),
                .metadata = std::string(CellText(cell(metadata_)))};
    for (const size_t column : tiebreakers_) row.tiebreakers.push_back(cell(column));
    return row;
  }

  Header header_;
  std::optional<size_t> member_;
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
