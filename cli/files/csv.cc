#include "cli/files/csv.h"

#include <algorithm>
#include <array>

namespace rung::cli {
namespace {

constexpr unsigned char kStrict = CSV_STRICT | CSV_REPALL_NL;

// Looks past apostrophes too, so that adding one can always be undone.
bool NeedsApostrophe(std::string_view text) {
  constexpr auto kFormulaStarts = std::to_array<std::string_view>(
      {"=", "+", "-", "@", "\t", "\r", "\n", "\uff1d", "\uff0b", "\uff0d", "\uff20"});
  text.remove_prefix(std::min(text.find_first_not_of("' "), text.size()));
  return std::any_of(kFormulaStarts.begin(), kFormulaStarts.end(),
                     [&](std::string_view start) { return text.starts_with(start); });
}

// Also for delimiters that a spreadsheet in another locale would split on.
bool NeedsQuotes(std::string_view text) {
  return text.find_first_of(",;|\t\"\r\n") != text.npos || text.starts_with(' ') ||
         text.ends_with(' ');
}

}  // namespace

CsvReader::CsvReader(LineReader lines, char delimiter) : lines_(lines) {
  csv_init(&parser_, kStrict);
  csv_set_delim(&parser_, delimiter);
  csv_set_blk_size(&parser_, 64 << 10);  // The buffer grows by this much, not by doubling.
}

std::optional<CsvRecord> CsvReader::Next() {
  if (lines_.done()) return std::nullopt;
  record_ = {.line = lines_.number()};
  record_ended_ = false;
  while (!record_ended_ && !lines_.done()) Feed(lines_.Next());
  if (!record_ended_) Feed("\n");  // The last line need not end in one.
  if (!record_ended_) throw BadLine(record_.line, "a quote is opened and never closed");

  record_.width = record_.cells.size();
  while (!record_.cells.empty() && record_.cells.back().empty()) record_.cells.pop_back();
  return std::move(record_);
}

void CsvReader::Feed(std::string_view bytes) {
  while (true) {
    bytes.remove_prefix(Parse(bytes, kStrict));
    if (bytes.empty()) return;
    if (parser_.quoted != 0) {
      throw BadLine(record_.line,
                    "a cell that opens with a quote does not end with one. Put the whole cell in "
                    "quotes, and double each quote inside it.");
    }
    // A quote in the middle of a plain cell, as in: Joe "Ace" Lee. It can only be text.
    bytes.remove_prefix(Parse(bytes.substr(0, 1), CSV_REPALL_NL));
  }
}

size_t CsvReader::Parse(std::string_view bytes, unsigned char options) {
  const auto on_cell = [](void* data, size_t size, void* reader) {
    static_cast<CsvReader*>(reader)->record_.cells.emplace_back(static_cast<char*>(data), size);
  };
  const auto on_end = [](int, void* reader) {
    static_cast<CsvReader*>(reader)->record_ended_ = true;
  };
  csv_set_opts(&parser_, options);
  const size_t parsed = csv_parse(&parser_, bytes.data(), bytes.size(), on_cell, on_end, this);
  if (csv_error(&parser_) > CSV_EPARSE) throw std::bad_alloc();
  return parsed;
}

std::string TextCell(std::string_view text) {
  std::string plain = (NeedsApostrophe(text) ? "'" : "") + std::string(text);
  if (!NeedsQuotes(plain)) return plain;
  std::string quoted(csv_write(nullptr, 0, plain.data(), plain.size()), '\0');
  csv_write(quoted.data(), quoted.size(), plain.data(), plain.size());
  return quoted;
}

std::string_view CellText(std::string_view cell) {
  return cell.substr(cell.starts_with('\'') && NeedsApostrophe(cell) ? 1 : 0);
}

}  // namespace rung::cli
