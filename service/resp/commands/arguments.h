// Reads a command's arguments from left to right.
//
// The first mistake is remembered, in Redis's words, and reading goes on with harmless values. So a
// command is parsed in a straight line, and checked once at the end.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace rung::service::resp {

inline constexpr std::string_view kSyntaxError = "ERR syntax error";
inline constexpr std::string_view kNotAnInteger = "ERR value is not an integer or out of range";

bool SameWord(std::string_view a, std::string_view b);  // Whatever their case.

class Arguments {
 public:
  explicit Arguments(std::span<const std::string_view> words) : rest_(words) {}

  size_t remaining() const { return rest_.size(); }
  // Whether to go on reading: some are left, and there has been no mistake.
  bool more() const { return !rest_.empty() && !error_; }

  std::string_view Word();
  std::span<const std::string_view> Words(size_t count);
  int64_t Integer(std::string_view error = kNotAnInteger);
  int64_t IntegerFrom(int64_t least, std::string_view error);
  double Score(std::string_view error = "ERR value is not a valid float");

  // Takes the next word if it is `keyword`, and at least `values` more follow it.
  bool Option(std::string_view keyword, size_t values = 0);
  // The same, for an option that sets `flag`.
  bool Flag(std::string_view keyword, bool& flag) { return Option(keyword) && (flag = true); }

  void Fail(std::string_view error = kSyntaxError);
  // Whether all the arguments were read without a mistake. If not, there is an error().
  bool Finish();
  const std::string& error() const { return *error_; }

 private:
  std::span<const std::string_view> rest_;
  std::optional<std::string> error_;
};

}  // namespace rung::service::resp
