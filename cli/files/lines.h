// The lines of a text file, numbered as an editor would, so that a message can point at one.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "cli/text/failure.h"

namespace rung::cli {

// Lines end in LF, CRLF or CR. The text must outlive the reader. A copy reads on independently.
class LineReader {
 public:
  explicit LineReader(std::string_view text) : rest_(text) {}

  bool done() const { return rest_.empty(); }

  // The number of the line that Next returns, from 1.
  int64_t number() const { return number_; }

  // The next line, with its ending if it has one.
  std::string_view Next();

  // A reader that starts here and stops after at most `bytes`.
  LineReader Limited(size_t bytes) const;

 private:
  std::string_view rest_;
  int64_t number_ = 1;
};

// The number of the line that holds whatever follows `text`.
int64_t LineAfter(std::string_view text);

// Where a row is in its file. A JSON array may be all on one line, so its objects are counted.
struct Place {
  // "line 7"
  std::string Name() const;

  int64_t number = 0;  // From 1.
  const char* unit = "line";
};

// "line 7: problem"
Failure BadRow(Place place, std::string_view problem);
inline Failure BadLine(int64_t line, std::string_view problem) { return BadRow({line}, problem); }

// A cell as a message quotes it: in quotes, and cut short if it is long.
std::string Quoted(std::string_view cell);

}  // namespace rung::cli
