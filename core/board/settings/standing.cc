#include "core/board/settings/standing.h"

#include <cmath>

#include "absl/strings/str_format.h"
#include "core/board/settings/decimal_sum.h"

namespace rung {
namespace {

bool HoldsSum(double a, double b, double sum) {
  if (!std::isfinite(sum)) return false;
  if (std::abs(sum) >= kExactLimit) return sum - a == b && sum - b == a;
  return sum != a || b == 0;
}

}  // namespace

absl::StatusOr<Standing> Sum(const Standing& total, const Standing& increment,
                             Arithmetic arithmetic) {
  Standing sum{arithmetic == Arithmetic::kDecimal ? DecimalSum(total.score, increment.score)
                                                  : total.score + increment.score};
  if (!HoldsSum(total.score, increment.score, sum.score)) {
    return absl::OutOfRangeError(absl::StrFormat(
        "the score %.17g cannot hold an increment of %.17g; scores are exact up to 2^53, and "
        "tiebreakers over all of int64",
        total.score, increment.score));
  }
  for (size_t i = 0; i < kMaxTiebreakers; ++i) {
    if (__builtin_add_overflow(total.tiebreakers[i], increment.tiebreakers[i],
                               &sum.tiebreakers[i])) {
      return absl::OutOfRangeError(
          absl::StrFormat("tiebreakers[%d] is %d; adding %d would overflow int64", i,
                          total.tiebreakers[i], increment.tiebreakers[i]));
    }
  }
  return sum;
}

}  // namespace rung
