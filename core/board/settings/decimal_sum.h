#pragma once

#include "absl/numeric/int128.h"

namespace rung {

// Doubles hold every whole number up to here.
inline constexpr double kExactLimit = 0x1p53;

// The sum of two finite numbers as they are written in decimal: 0.1 and 0.2 give 0.3.
//
// While every total has at most 15 significant digits it is exact, so the order of the additions
// does not matter. Past that it is rounded to a double. Whole numbers are added directly.
double DecimalSum(double a, double b);

// A running total of decimals, each cut to 12 places and no further from zero than kExactLimit.
//
// It never rounds, so it depends only on which terms it holds, not on the order in which they came
// and went. That is what lets a replica, or a restart, arrive at the same total.
class FixedSum {
 public:
  void Add(double term);
  double value() const;

 private:
  absl::int128 units_ = 0;
};

}  // namespace rung
