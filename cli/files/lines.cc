#include "cli/files/lines.h"

#include <algorithm>

#include "absl/strings/str_format.h"
#include "cli/text/unicode.h"

namespace rung::cli {

std::string_view LineReader::Next() {
  size_t end = std::min(rest_.find_first_of("\r\n"), rest_.size());
  end += rest_.substr(end).starts_with("\r\n") ? 2 : 1;
  const std::string_view line = rest_.substr(0, end);
  rest_.remove_prefix(line.size());
  ++number_;
  return line;
}

LineReader LineReader::Limited(size_t bytes) const {
  LineReader limited = *this;
  limited.rest_ = rest_.substr(0, bytes);
  return limited;
}

Failure BadLine(int64_t line, std::string_view problem) {
  return Failure(absl::StrFormat("line %d: %s", line, problem));
}

std::string Quoted(std::string_view cell) {
  constexpr size_t kMaxBytes = 100;
  if (cell.size() <= kMaxBytes) return absl::StrFormat("\"%s\"", cell);
  return absl::StrFormat("\"%s...\"", cell.substr(0, Utf8PrefixLength(cell.substr(0, kMaxBytes))));
}

std::string_view RequireUtf8(std::string_view bytes) {
  if (const size_t valid = Utf8PrefixLength(bytes); valid < bytes.size()) {
    LineReader lines(bytes.substr(0, valid + 1));
    while (!lines.done()) lines.Next();
    throw BadLine(lines.number() - 1,
                  "the file is not UTF-8 text. Save it as UTF-8 (in Excel: \"CSV UTF-8\").");
  }
  return bytes.substr(bytes.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
}

}  // namespace rung::cli
