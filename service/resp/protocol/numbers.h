// Numbers as text, read as strictly or as loosely as Redis reads them.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace rung::service::resp {

// Only the canonical spelling: no plus sign, leading zero or space.
std::optional<int64_t> ParseInteger(std::string_view text);

// Takes "+1", ".5" and "infinity"; refuses NaN, spaces, and what a double cannot hold ("1e400").
std::optional<double> ParseScore(std::string_view text);

// The number in a range's bound. Looser than a score: "" is 0 and "1e400" is infinity.
std::optional<double> ParseBoundScore(std::string_view text);

// The shortest text that reads back as the same score, with an exponent only at the extremes.
class ScoreText {
 public:
  explicit ScoreText(double score);

  std::string_view view() const { return {text_.data(), size_}; }

 private:
  std::array<char, 32> text_;
  size_t size_;
};

}  // namespace rung::service::resp
