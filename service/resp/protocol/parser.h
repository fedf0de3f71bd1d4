// Splits what a Redis client sends into commands.
//
// A command is an array of bulk strings, or an inline command: one line of words, as typed into
// telnet. Words are views into the input. The work is linear in the input however it is cut up, and
// nothing is allocated on the strength of a length that the client only announced.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace rung::service::resp {

inline constexpr size_t kMaxCommandBytes = 16 << 20;
inline constexpr size_t kMaxCommandWords = 1 << 20;
inline constexpr size_t kMaxInlineBytes = 64 << 10;

class Parser {
 public:
  // Reads the command at the front of `input` into `words`, and returns its length in bytes. A
  // blank line or an empty array is a command of no words. An inline command is unquoted in place.
  //
  // Returns 0 if the command is incomplete: call again with the same bytes, at any address, and
  // those that follow. After an error the stream has no meaning and the connection must end.
  absl::StatusOr<size_t> Parse(std::span<char> input, std::vector<std::string_view>& words);

 private:
  absl::StatusOr<size_t> ParseArray(std::string_view input, std::vector<std::string_view>& words);
  absl::StatusOr<size_t> ParseInline(std::span<char> input, std::vector<std::string_view>& words);

  // How far earlier calls got into an incomplete command.
  size_t checked_bytes_ = 0;
  size_t missing_words_ = 0;
};

}  // namespace rung::service::resp
