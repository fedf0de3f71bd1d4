#include "service/resp/protocol/parser.h"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <optional>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"

namespace rung::service::resp {
namespace {

constexpr std::string_view kLineEnd = "\r\n";
constexpr size_t kMaxLengthLineBytes = 24;

absl::Status ProtocolError(std::string_view what) {
  return absl::InvalidArgumentError(absl::StrFormat("Protocol error: %s", what));
}

// A line such as "*3\r\n" or "$12\r\n".
struct LengthLine {
  enum State { kComplete, kIncomplete, kMalformed } state;
  int64_t length = 0;
  size_t bytes = 0;
};

LengthLine ReadLengthLine(std::string_view input) {
  const std::string_view line = input.substr(0, kMaxLengthLineBytes);
  const char* const end = line.data() + line.size();
  int64_t length = 0;
  const auto [stop, error] = std::from_chars(line.data() + 1, end, length);
  const std::string_view rest(stop, end);
  if (error == std::errc() && rest.starts_with(kLineEnd)) {
    return {LengthLine::kComplete, length, stop - line.data() + kLineEnd.size()};
  }
  const bool hopeless = line.size() == kMaxLengthLineBytes || rest.find('\n') != rest.npos;
  return {hopeless ? LengthLine::kMalformed : LengthLine::kIncomplete};
}

// Takes what follows a backslash inside double quotes off `rest`, which is not empty.
char TakeEscape(std::string_view& rest) {
  if (uint8_t byte = 0; rest.size() >= 3 && rest[0] == 'x' &&
                        std::from_chars(&rest[1], &rest[1] + 2, byte, 16).ptr == &rest[1] + 2) {
    rest.remove_prefix(3);
    return static_cast<char>(byte);
  }
  const char letter = rest.front();
  rest.remove_prefix(1);
  const size_t known = std::string_view("nrtba").find(letter);
  return known == std::string_view::npos ? letter : "\n\r\t\b\a"[known];
}

// Takes one word off `rest` and writes it, unquoted, at `out`, which may overlap it. Fails unless a
// quote is closed, and closed at the end of the word.
std::optional<std::string_view> TakeInlineWord(std::string_view& rest, char* const out) {
  const auto at_word_end = [&] { return rest.empty() || absl::ascii_isspace(rest.front()); };
  size_t size = 0;
  char quote = 0;
  while (quote != 0 ? !rest.empty() : !at_word_end()) {
    const char c = rest.front();
    rest.remove_prefix(1);
    if (quote == 0 && (c == '"' || c == '\'')) {
      quote = c;
    } else if (quote != 0 && c == quote) {
      return at_word_end() ? std::optional(std::string_view(out, size)) : std::nullopt;
    } else if (c == '\\' &&
               ((quote == '"' && !rest.empty()) || (quote == '\'' && rest.starts_with('\'')))) {
      out[size++] = TakeEscape(rest);
    } else {
      out[size++] = c;
    }
  }
  return quote == 0 ? std::optional(std::string_view(out, size)) : std::nullopt;
}

// A web page can make a browser send a request here, with commands in its body.
bool LooksLikeHttp(std::span<const std::string_view> words) {
  if (words.size() == 3 && words[2].starts_with("HTTP/") && words[1].find('/') != words[1].npos) {
    return true;
  }
  return !words.empty() && (words[0] == "POST" || words[0] == "Host:");
}

}  // namespace

absl::StatusOr<size_t> Parser::Parse(std::span<char> input, std::vector<std::string_view>& words) {
  words.clear();
  if (input.empty()) return 0;
  if (input.front() != '*') return ParseInline(input, words);
  return ParseArray({input.data(), input.size()}, words);
}

absl::StatusOr<size_t> Parser::ParseArray(std::string_view input,
                                          std::vector<std::string_view>& words) {
  size_t position = std::exchange(checked_bytes_, 0);
  size_t missing = missing_words_;
  const bool resumed = position != 0;
  if (!resumed) {
    const LengthLine line = ReadLengthLine(input);
    if (line.state == LengthLine::kIncomplete) return 0;
    if (line.state == LengthLine::kMalformed || std::cmp_greater(line.length, kMaxCommandWords)) {
      return ProtocolError(
          absl::StrFormat("invalid multibulk length; the limit is %d", kMaxCommandWords));
    }
    position = line.bytes;
    missing = std::max<int64_t>(line.length, 0);
  }

  for (; missing > 0 && position < input.size(); --missing) {
    if (input[position] != '$') {
      return ProtocolError(absl::StrFormat("expected '$', got '%c'", input[position]));
    }
    const LengthLine line = ReadLengthLine(input.substr(position));
    if (line.state == LengthLine::kIncomplete) break;
    const size_t start = position + line.bytes;
    const size_t end = start + line.length + kLineEnd.size();
    if (line.state == LengthLine::kMalformed || line.length < 0 || end > kMaxCommandBytes) {
      return ProtocolError(absl::StrFormat("invalid bulk length; the limit is %d MiB a command",
                                           kMaxCommandBytes >> 20));
    }
    if (end > input.size()) break;
    if (!input.substr(0, end).ends_with(kLineEnd)) {
      return ProtocolError("a bulk string is longer than its length says");
    }
    words.push_back(input.substr(start, line.length));
    position = end;
  }

  if (missing > 0) {
    checked_bytes_ = position;
    missing_words_ = missing;
    return 0;
  }
  if (!resumed) return position;
  // The input may have moved since the first words were seen, so collect them all afresh.
  words.clear();
  return ParseArray(input, words);
}

absl::StatusOr<size_t> Parser::ParseInline(std::span<char> input,
                                           std::vector<std::string_view>& words) {
  const std::string_view text(input.data(), std::min(input.size(), kMaxInlineBytes));
  const size_t line_end = text.find('\n', std::exchange(checked_bytes_, 0));
  if (line_end == std::string_view::npos) {
    if (text.size() == kMaxInlineBytes) {
      return ProtocolError(
          absl::StrFormat("too big inline request; the limit is %d KiB", kMaxInlineBytes >> 10));
    }
    checked_bytes_ = text.size();
    return 0;
  }

  for (std::string_view rest = text.substr(0, line_end); !rest.empty();) {
    if (absl::ascii_isspace(rest.front())) {
      rest.remove_prefix(1);
    } else if (const auto word = TakeInlineWord(rest, &input[rest.data() - text.data()])) {
      words.push_back(*word);
    } else {
      return ProtocolError("unbalanced quotes in request");
    }
  }
  if (LooksLikeHttp(words)) return ProtocolError("this port speaks the Redis protocol, not HTTP");
  return line_end + 1;
}

}  // namespace rung::service::resp
