#include "core/board/settings/decimal_sum.h"

#include <array>
#include <cassert>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <string>
#include <utility>

#include "absl/strings/str_format.h"

namespace rung {
namespace {

constexpr int kFixedPlaces = 12;
constexpr int64_t kUnitsInOne = 1'000'000'000'000;

// digits * 10^exponent
struct Decimal {
  int64_t digits = 0;
  int exponent = 0;
};

// The shortest decimal that reads back as `value`. One of up to 15 digits is the one it was read
// from.
Decimal ToDecimal(double value) {
  std::array<char, 32> text;  // As "1.25e+03".
  const char* const end =
      std::to_chars(text.begin(), text.end(), std::abs(value), std::chars_format::scientific).ptr;
  Decimal decimal;
  int length = 0;
  const char* at = text.data();
  for (; *at != 'e'; ++at) {
    if (*at == '.') continue;
    decimal.digits = 10 * decimal.digits + (*at - '0');
    ++length;
  }
  std::from_chars(at + (at[1] == '+' ? 2 : 1), end, decimal.exponent);
  return {value < 0 ? -decimal.digits : decimal.digits, decimal.exponent - (length - 1)};
}

}  // namespace

double DecimalSum(double a, double b) {
  assert(std::isfinite(a) && std::isfinite(b));
  double sum = a + b;
  if (std::trunc(a) == a && std::trunc(b) == b) return sum;

  Decimal coarse = ToDecimal(a);
  Decimal fine = ToDecimal(b);
  if (coarse.exponent < fine.exponent) std::swap(coarse, fine);
  for (; coarse.exponent > fine.exponent; --coarse.exponent) {
    if (std::abs(coarse.digits) > INT64_MAX / 100) return sum;  // More digits than a double holds.
    coarse.digits *= 10;
  }
  std::array<char, 32> text;
  char* end = std::to_chars(text.begin(), text.begin() + 20, coarse.digits + fine.digits).ptr;
  *end++ = 'e';
  end = std::to_chars(end, text.end(), fine.exponent).ptr;
  std::from_chars(text.data(), end, sum);
  return sum;
}

void FixedSum::Add(double term) {
  assert(std::abs(term) <= kExactLimit);
  if (std::trunc(term) == term) {
    units_ += absl::int128(static_cast<int64_t>(term)) * kUnitsInOne;
    return;
  }
  auto [digits, exponent] = ToDecimal(term);
  for (; exponent < -kFixedPlaces && digits != 0; ++exponent) digits /= 10;
  absl::int128 units = digits;
  for (; exponent > -kFixedPlaces; --exponent) units *= 10;
  units_ += units;
}

double FixedSum::value() const {
  const absl::int128 whole = units_ / kUnitsInOne;
  if (whole * kUnitsInOne == units_) return static_cast<double>(whole);
  const std::string text = absl::StrFormat("%de-%d", units_, kFixedPlaces);
  double total = 0;
  std::from_chars(text.data(), text.data() + text.size(), total);
  return total;
}

}  // namespace rung
