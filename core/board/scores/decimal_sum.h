#pragma once

namespace rung {

// The sum of two finite numbers as they are written in decimal: 0.1 and 0.2 give 0.3.
//
// While every total has at most 15 significant digits it is exact, so the order of the additions
// does not matter. Past that it is rounded to a double. Whole numbers are added directly.
double DecimalSum(double a, double b);

}  // namespace rung
