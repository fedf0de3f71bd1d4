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

int64_t LineAfter(std::string_view text) {
  LineReader lines(text);
  while (!lines.done()) lines.Next();
  const bool in_mid_line = !text.empty() && !text.ends_with('\n') && !text.ends_with('\r');
  return lines.number() - (in_mid_line ? 1 : 0);
}

std::string Place::Name() const { return absl::StrFormat("%s %d", unit, number); }

Failure BadRow(Place place, std::string_view problem) {
  return Failure(absl::StrFormat("%s: %s", place.Name(), problem));
}

std::string Quoted(std::string_view cell) {
  constexpr size_t kMaxBytes = 100;
  if (cell.size() <= kMaxBytes) return absl::StrFormat("\"%s\"", cell);
  return absl::StrFormat("\"%s...\"", cell.substr(0, Utf8PrefixLength(cell.substr(0, kMaxBytes))));
}

}  // namespace rung::cli
