#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <random>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "core/base/time.h"

namespace rung {

// How a queue treats its tasks. queue.proto describes each field.
struct QueueSettings {
  Duration lease = std::chrono::seconds(30);
  int32_t max_attempts = 10;
  Duration min_backoff = std::chrono::seconds(1);
  Duration max_backoff = std::chrono::hours(1);
  double jitter = 0.2;
  double rate_limit = 0;  // Zero is no limit.
  int32_t rate_burst = 1;
  int32_t max_in_flight = 0;  // Zero is no limit.
  Duration dedupe_window{};
  int32_t group_max_in_flight = 0;  // Zero is no limit.
  bool ordered = false;
  bool drop_expired = false;

  bool operator==(const QueueSettings&) const = default;

  absl::Status Check() const;
  // How long a task waits after failing its attempt number `attempts`.
  Duration Backoff(int32_t attempts, std::mt19937_64& random) const;

  std::string Encode() const;
  static std::optional<QueueSettings> Decode(std::string_view row);
};

inline constexpr QueueSettings kDefaultQueueSettings;

// The settings to change; the others keep their values.
struct QueueSettingsChange {
  std::optional<Duration> lease;
  std::optional<int32_t> max_attempts;
  std::optional<Duration> min_backoff;
  std::optional<Duration> max_backoff;
  std::optional<double> jitter;
  std::optional<double> rate_limit;
  std::optional<int32_t> rate_burst;
  std::optional<int32_t> max_in_flight;
  std::optional<Duration> dedupe_window;
  std::optional<int32_t> group_max_in_flight;
  std::optional<bool> ordered;
  std::optional<bool> drop_expired;

  QueueSettings AppliedTo(const QueueSettings& old) const;
};

}  // namespace rung
