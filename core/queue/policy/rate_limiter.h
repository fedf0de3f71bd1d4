#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>

#include "core/base/time.h"

namespace rung {

// Spaces events evenly, allowing a burst after a lull (the generic cell rate algorithm).
class RateLimiter {
 public:
  // A rate of zero is no limit.
  explicit RateLimiter(double per_second = 0, int burst = 1)
      : gap_(per_second == 0 ? 0 : std::llround(1e9 / per_second)), slack_(gap_ * (burst - 1)) {}

  // The earliest time for the next event.
  SteadyTime ready_at() const { return std::chrono::ceil<Duration>(rested_at_ - slack_); }
  void Record(SteadyTime now) { rested_at_ = std::max<FineTime>(rested_at_, now) + gap_; }

 private:
  using FineTime = std::chrono::time_point<SteadyTime::clock, std::chrono::nanoseconds>;

  std::chrono::nanoseconds gap_;
  std::chrono::nanoseconds slack_;
  FineTime rested_at_;  // When a whole burst is allowed again.
};

}  // namespace rung
