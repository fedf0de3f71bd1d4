#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <utility>

#include "core/base/time.h"
#include "service/log/logging.h"

namespace rung::service {

// Logs and counts the times that the wall clock jumps against the steady one. Not thread-safe.
class ClockSteps {
 public:
  uint64_t count() const { return count_; }

  void Observe(const Now& now) {
    const Duration offset = now.wall.time_since_epoch() - now.steady.time_since_epoch();
    Count(offset - std::exchange(offset_, offset).value_or(offset));
  }

  // For the time that the log's last writer saw. A step ahead of that cannot be told from downtime.
  void CompareWithLog(WallTime logged, WallTime now) {
    if (now < logged) Count(now - logged);
  }

 private:
  // Far more than a thread can be delayed between reading one clock and the other.
  static constexpr Duration kLeastStep = std::chrono::seconds(5);

  void Count(Duration step) {
    if (std::chrono::abs(step) < kLeastStep) return;
    ++count_;
    log_.Warn("the wall clock has stepped", {{"by_seconds", step / std::chrono::seconds(1)}});
  }

  std::optional<Duration> offset_;
  uint64_t count_ = 0;
  ThrottledLog log_;
};

}  // namespace rung::service
