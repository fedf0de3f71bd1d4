#pragma once

#include <algorithm>
#include <chrono>

namespace rung {

using Duration = std::chrono::microseconds;
using WallTime = std::chrono::sys_time<Duration>;
using SteadyTime = std::chrono::time_point<std::chrono::steady_clock, Duration>;

// Both clocks, read once for a request. Due times follow the wall clock, which can step. Leases and
// waits follow the steady one, which means nothing outside this process.
struct Now {
  WallTime wall;
  SteadyTime steady;
};

// The next moment that matters on each clock; max() stands for never.
struct Deadlines {
  WallTime wall = WallTime::max();
  SteadyTime steady = SteadyTime::max();

  bool ReachedBy(const Now& now) const { return wall <= now.wall || steady <= now.steady; }
  bool operator==(const Deadlines&) const = default;
};

inline Deadlines Earliest(const Deadlines& a, const Deadlines& b) {
  return {std::min(a.wall, b.wall), std::min(a.steady, b.steady)};
}

}  // namespace rung
