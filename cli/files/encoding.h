// From the bytes of a file to UTF-8 text. The user names the encoding; nothing here guesses it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "cli/text/failure.h"

namespace rung::cli {

inline constexpr std::string_view kByteOrderMark = "\ufeff";

// Throws a Failure if iconv does not know `encoding`, or if the bytes are not in it.
std::string ConvertToUtf8(std::string bytes, const std::string& encoding);

// The text without its byte-order mark. Throws NotUtf8 unless it is UTF-8.
std::string_view RequireUtf8(std::string_view bytes);

Failure NotUtf8(int64_t line);

}  // namespace rung::cli
