// What commands say about tasks.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>

#include "core/base/time.h"
#include "core/queue/policy/repeat.h"

namespace rung {

// The numbers are part of the storage format.
enum class TaskState : uint8_t { kPending = 0, kLeased = 1, kDead = 2, kDone = 3 };
inline constexpr int kTaskStateCount = 4;

constexpr std::string_view StateName(TaskState state) {
  constexpr std::string_view kNames[] = {"pending", "leased", "dead", "done"};
  return kNames[static_cast<int>(state)];
}

// A copy of a task. queue.proto describes each field.
struct Task {
  std::string queue;
  std::string id;
  std::string payload;
  WallTime due;
  int32_t attempts = 0;
  TaskState state = TaskState::kPending;
  std::string last_error;
  std::shared_ptr<const Repeat> repeat;
  std::optional<WallTime> replacement_due;

  auto reply_fields() const {
    return std::tie(queue, id, payload, due, attempts, state, last_error, repeat, replacement_due);
  }
};

struct Delivery {
  Task task;
  std::string token;
  Duration lease;
  Duration lateness;  // How long it had waited for a worker.

  auto reply_fields() const { return std::tie(task, token, lease, lateness); }
};

enum class ScheduleOutcome : uint8_t { kCreated, kKept, kReplaced, kDeferred };
enum class AckOutcome : uint8_t { kDone, kGone, kLeaseLost };

}  // namespace rung
