#pragma once

#include <cstddef>
#include <cstdint>
#include <set>
#include <string>
#include <string_view>

#include "core/keyspace/keyspace.h"

namespace rung {

// Takes a member out of the standings in leagues' close tasks, a slice at a time. Left there, its
// name would outlast the erasure, and a worker would pay it back onto a board.
//
// A task outlasts its member's seat, its season and its board, so this looks through whole queues.
class StandingsEraser {
 public:
  size_t queues_left() const { return queues_.size(); }
  bool is_within_queue() const { return cursor_ != 0; }
  // Not while it is within a queue.
  void Add(std::string_view queue) { queues_.emplace(queue); }
  // In the tasks of boards under `prefix`.
  void EraseSome(Keyspace& keyspace, std::string_view member, std::string_view prefix);

 private:
  std::set<std::string> queues_;
  uint64_t cursor_ = 0;  // In the first.
};

}  // namespace rung
