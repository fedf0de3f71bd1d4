#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/base/time.h"
#include "core/queue/attributes/priority.h"
#include "core/queue/attributes/task_headers.h"

namespace rung {

// What a caller may say about a task besides its payload and its times. queue.proto describes each
// field.
struct TaskOptions {
  Priority priority = kDefaultPriority;
  std::string group;        // Empty is none.
  Duration expire_after{};  // Zero is never.
  TaskHeaders headers;

  bool operator==(const TaskOptions&) const = default;

  // Empty for the defaults.
  std::string Encode() const;
  static std::optional<TaskOptions> Decode(std::string_view row);
};

}  // namespace rung
