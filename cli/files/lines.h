// The lines of a text file, numbered as an editor would, so that a message can point at one.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "cli/text/failure.h"

namespace rung::cli {

inline constexpr std::string_view kByteOrderMark = "\ufeff";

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

// "line 7: problem"
Failure BadLine(int64_t line, std::string_view problem);

// A cell as a message quotes it: in quotes, and cut short if it is long.
std::string Quoted(std::string_view cell);

// The text without its byte-order mark. Throws a Failure unless it is UTF-8.
std::string_view RequireUtf8(std::string_view bytes);

}  // namespace rung::cli
