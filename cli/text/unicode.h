// UTF-8 text on its way to a terminal.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace rung::cli {

// Spells out whatever could move the cursor, restyle the terminal or reorder the line (as \n, \x1b
// or \u202e), and bytes that are not UTF-8 (as \xff). Everything else is kept.
std::string Printable(std::string_view text);

// The number of terminal columns that printable text takes.
size_t DisplayWidth(std::string_view text);

// A form in which texts are equal if they differ only in such things as no-break spaces and how
// accents are composed (NFKC). It ends at the first zero byte.
std::string Normalize(const std::string& text);

// The same, and letter case is ignored too.
std::string FoldCase(const std::string& text);

// The length of the longest prefix that is UTF-8.
size_t Utf8PrefixLength(std::string_view text);

}  // namespace rung::cli
