#include "service/resp/protocol/numbers.h"

#include <charconv>
#include <cmath>
#include <cstdlib>
#include <string>

#include "absl/strings/charconv.h"

namespace rung::service::resp {
namespace {

std::to_chars_result WriteScore(char* first, char* last, double score) {
  constexpr double kSmallestPlain = 1e-6;
  constexpr double kLargestPlain = 0x1p62;
  const double size = std::abs(score);
  if (size <= kLargestPlain && score == std::trunc(score)) {
    return std::to_chars(first, last, static_cast<int64_t>(score));
  }
  const bool plain = size >= kSmallestPlain && size <= kLargestPlain;
  return std::to_chars(first, last, score,
                       plain ? std::chars_format::fixed : std::chars_format::scientific);
}

}  // namespace

std::optional<int64_t> ParseInteger(std::string_view text) {
  if (text != "0" && (text.starts_with('0') || text.starts_with("-0"))) return std::nullopt;
  const char* const end = text.data() + text.size();
  int64_t value = 0;
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (error != std::errc() || stop != end) return std::nullopt;
  return value;
}

std::optional<double> ParseScore(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  const char* const end = text.data() + text.size();
  double value = 0;
  const auto [stop, error] = absl::from_chars(text.data(), end, value);
  if (error != std::errc() || stop != end || std::isnan(value)) return std::nullopt;
  return value;
}

std::optional<double> ParseBoundScore(std::string_view text) {
  const std::string terminated(text);
  char* stop = nullptr;
  const double value = std::strtod(terminated.c_str(), &stop);
  if (*stop != '\0' || std::isnan(value)) return std::nullopt;
  return value;
}

ScoreText::ScoreText(double score) {
  char* const first = text_.data();
  size_ = WriteScore(first, first + text_.size(), score).ptr - first;
}

}  // namespace rung::service::resp
