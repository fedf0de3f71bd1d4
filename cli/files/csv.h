// CSV records and cells, on libcsv.
#pragma once

#include <csv.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/files/lines.h"

namespace rung::cli {

struct CsvRecord {
  int64_t line = 0;                // Where it begins. A quoted cell may run over several.
  std::vector<std::string> cells;  // Up to the last that is not empty.
  size_t width = 0;                // How many cells it has, empty ones included.
};

class CsvReader {
 public:
  CsvReader(LineReader lines, char delimiter);
  ~CsvReader() { csv_free(&parser_); }

  CsvReader(const CsvReader&) = delete;
  CsvReader& operator=(const CsvReader&) = delete;

  // Spaces around a cell are dropped, unless they are inside its quotes. Throws a Failure for a
  // quoted cell that is not closed properly, since it could swallow the rows after it.
  std::optional<CsvRecord> Next();

 private:
  void Feed(std::string_view bytes);
  size_t Parse(std::string_view bytes, unsigned char options);

  LineReader lines_;
  csv_parser parser_;
  CsvRecord record_;
  bool record_ended_ = false;
};

// A cell that holds `text`, and that no spreadsheet will run: what looks like a formula gets a
// leading apostrophe.
std::string TextCell(std::string_view text);

// The text in a cell that CsvReader has read. Removes only an apostrophe that TextCell would add,
// so the name 't Hart keeps its own.
std::string_view CellText(std::string_view cell);

}  // namespace rung::cli
