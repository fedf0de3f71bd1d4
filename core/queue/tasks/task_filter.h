#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "absl/status/status.h"

namespace rung {

class TaskStore;

// Picks out the tasks that match all of its fields that are not empty. queue.proto describes them.
struct TaskFilter {
  bool empty() const { return id_prefix.empty() && group.empty() && contains.empty(); }
  absl::Status Check() const;

  std::string_view id_prefix;
  std::string_view group;
  std::string_view contains;
};

// One slice of a walk through a queue's tasks: about a millisecond's work.
class FilterSlice {
 public:
  FilterSlice(const TaskFilter& filter, const TaskStore& queue) : filter_(filter), queue_(queue) {}

  bool Matches(uint32_t task);
  bool used_up() const;
  // In steps of Keyspace::work.
  size_t work() const { return work_; }

 private:
  bool Search(std::string_view text);

  const TaskFilter& filter_;
  const TaskStore& queue_;
  size_t work_ = 0;
};

}  // namespace rung
