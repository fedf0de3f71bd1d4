#include "core/keys/glob.h"

#include <algorithm>
#include <optional>

namespace rung {
namespace {

unsigned char TakeByte(std::string_view& bytes) {
  const unsigned char first = bytes.front();
  bytes.remove_prefix(1);
  return first;
}

bool TakeIf(std::string_view& bytes, char wanted) {
  if (!bytes.starts_with(wanted)) return false;
  bytes.remove_prefix(1);
  return true;
}

// Consumes what follows a `[`. As in Redis, the end of the pattern closes an open class.
bool TakeClass(std::string_view& pattern, unsigned char byte) {
  const bool negated = TakeIf(pattern, '^');
  bool found = false;
  while (!pattern.empty() && !TakeIf(pattern, ']')) {
    const bool escaped = pattern.size() >= 2 && TakeIf(pattern, '\\');
    const unsigned char from = TakeByte(pattern);
    const bool is_range = !escaped && pattern.size() >= 2 && TakeIf(pattern, '-');
    const unsigned char to = is_range ? TakeByte(pattern) : from;
    found |= std::min(from, to) <= byte && byte <= std::max(from, to);
  }
  return found != negated;
}

// Consumes one element other than `*`, and tells whether it accepts `byte`.
bool TakeElement(std::string_view& pattern, unsigned char byte) {
  if (pattern.empty()) return false;
  if (TakeIf(pattern, '?')) return true;
  if (TakeIf(pattern, '[')) return TakeClass(pattern, byte);
  if (pattern.size() >= 2) TakeIf(pattern, '\\');
  return TakeByte(pattern) == byte;
}

}  // namespace

bool GlobMatches(std::string_view pattern, std::string_view text) {
  // Only the latest `*` is ever given more text, which keeps the search from being exponential.
  struct Retry {
    std::string_view pattern;
    std::string_view text;
  };
  std::optional<Retry> retry;
  while (!text.empty()) {
    if (TakeIf(pattern, '*')) {
      if (pattern.empty()) return true;
      retry = {pattern, text};
    } else if (!TakeElement(pattern, TakeByte(text))) {
      if (!retry) return false;
      retry->text.remove_prefix(1);
      pattern = retry->pattern;
      text = retry->text;
    }
  }
  return pattern.find_first_not_of('*') == std::string_view::npos;
}

}  // namespace rung
