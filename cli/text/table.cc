#include "cli/text/table.h"

#include <algorithm>
#include <cassert>

#include "absl/strings/ascii.h"
#include "cli/text/unicode.h"

namespace rung::cli {
namespace {

constexpr size_t kColumnGap = 2;

// A longer cell overflows its column, instead of padding every other row to match.
constexpr size_t kMaxColumnWidth = 64;

std::string Pad(const std::string& cell, size_t width, Align align) {
  const std::string padding(width - std::min(width, DisplayWidth(cell)), ' ');
  return align == Align::kLeft ? cell + padding : padding + cell;
}

}  // namespace

void Table::AddRow(std::vector<std::string> cells) {
  assert(cells.size() == columns_.size());
  for (std::string& cell : cells) cell = Printable(cell);
  rows_.push_back(std::move(cells));
}

std::string Table::Render() const {
  std::vector<std::string> lines(1 + rows_.size());  // The titles, then the rows.
  for (size_t c = 0; c < columns_.size(); ++c) {
    if (std::all_of(rows_.begin(), rows_.end(), [&](auto& row) { return row[c].empty(); }))
      continue;
    const auto& [title, align] = columns_[c];
    size_t width = DisplayWidth(title);
    for (const auto& row : rows_) {
      width = std::max(width, std::min(DisplayWidth(row[c]), kMaxColumnWidth));
    }
    for (size_t line = 0; line < lines.size(); ++line) {
      lines[line] += Pad(line == 0 ? title : rows_[line - 1][c], width, align);
      lines[line].append(kColumnGap, ' ');
    }
  }

  std::string text;
  for (std::string& line : lines) {
    absl::StripTrailingAsciiWhitespace(&line);
    if (!line.empty()) text += line + '\n';
  }
  return text;
}

Table Fields(const std::vector<std::pair<std::string, std::string>>& fields) {
  Table table({Table::Column{}, Table::Column{}});
  for (const auto& [label, value] : fields) {
    if (!value.empty()) table.AddRow({label, value});
  }
  return table;
}

}  // namespace rung::cli
