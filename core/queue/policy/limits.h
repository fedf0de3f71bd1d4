// The limits of queues, and the errors for passing them.
#pragma once

#include <chrono>
#include <cstddef>
#include <optional>
#include <string_view>

#include "absl/status/status.h"
#include "core/base/time.h"

namespace rung {

inline constexpr size_t kMaxTaskIdBytes = 512;
inline constexpr size_t kMaxTaskErrorBytes = 1'024;
inline constexpr size_t kMaxGroupBytes = 512;
inline constexpr size_t kMaxTaskHeaderBytes = 8 << 10;
inline constexpr size_t kMaxWorkerNameBytes = 256;
inline constexpr size_t kMaxSearchBytes = 1'024;
inline constexpr size_t kMaxFollowUps = 1'000;
inline constexpr size_t kMaxQueuesPerWorker = 100;
// Tokens or ids.
inline constexpr size_t kMaxTasksPerCall = 10'000;
inline constexpr Duration kShortestSpan = std::chrono::milliseconds(1);
inline constexpr Duration kMaxLease = std::chrono::hours(24);
inline constexpr Duration kMaxDelay = std::chrono::days(3'653);  // Any ten years.

// These fail with InvalidArgument, naming `field` and the range.
absl::Status CheckSpan(std::string_view field, Duration span, Duration least, Duration most);
absl::Status CheckLease(std::optional<Duration> lease);

// Fails with OutOfRange before 1970, or more than kMaxDelay ahead.
absl::Status CheckDueTime(WallTime due, WallTime now);
// The same for a delay, which also must not be negative.
absl::Status CheckDelay(Duration delay, WallTime now);

}  // namespace rung
