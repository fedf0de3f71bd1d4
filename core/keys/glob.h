#pragma once

#include <cstddef>
#include <string_view>

namespace rung {

// Matching costs up to the pattern's length for each byte of text, so the length is limited.
inline constexpr size_t kMaxGlobBytes = 1024;

// Matches bytes against a Redis glob: `*`, `?`, classes such as `[a-c]` and `[^x]`, and `\` to take
// the next byte literally. Unlike fnmatch, it allows zero bytes and ignores the locale.
bool GlobMatches(std::string_view pattern, std::string_view text);

}  // namespace rung
