// What commands say about tasks.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "core/base/time.h"
#include "core/keyspace/reply_size.h"
#include "core/queue/attributes/task_history.h"
#include "core/queue/attributes/task_options.h"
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
  std::shared_ptr<const Repeat> repeat;
  std::optional<WallTime> replacement_due;
  TaskOptions options;
  WallTime created;
  std::optional<WallTime> expires;
  std::optional<WallTime> finished;
  std::vector<FailedAttempt> failures;
  std::string worker;
  std::vector<WallTime> next_times;

  std::string_view last_error() const {
    return failures.empty() ? std::string_view() : failures.back().error;
  }
  // Written out, because a walk over every field shows in the cost of a plain task.
  size_t reply_size() const {
    constexpr size_t kNumbersAndFraming = 128;
    size_t bytes = kNumbersAndFraming + queue.size() + id.size() + payload.size() +
                   options.group.size() + worker.size();
    if (repeat) bytes += ReplySize(repeat) + ReplySize(next_times);
    if (!options.headers.packed().empty()) bytes += ReplySize(options.headers);
    if (!failures.empty()) bytes += ReplySize(failures) + ReplySize(last_error());
    return bytes;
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
