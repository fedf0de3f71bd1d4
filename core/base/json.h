// Text for the JSON that the server writes: close tasks and log lines.
#pragma once

#include <utf8cpp/utf8.h>

#include <string>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"

namespace rung {

// Spells out control characters as JSON does, and puts a backslash before each of `special`. Bytes
// that are not UTF-8 become U+FFFD.
inline std::string JsonEscape(std::string_view text, std::string_view special) {
  std::string escaped;
  for (const char c : utf8::replace_invalid(text)) {
    if (absl::ascii_iscntrl(c)) {
      absl::StrAppendFormat(&escaped, "\\u%04x", c);
    } else {
      if (special.find(c) != special.npos) escaped += '\\';
      escaped += c;
    }
  }
  return escaped;
}

// A JSON string, with its quotes.
inline std::string JsonString(std::string_view text) {
  return '"' + JsonEscape(text, "\"\\") + '"';
}

}  // namespace rung
