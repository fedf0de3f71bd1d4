#pragma once

#include <compare>
#include <cstdint>

#include "absl/container/btree_set.h"
#include "absl/container/inlined_vector.h"
#include "core/queue/attributes/priority.h"
#include "core/queue/lineup/task_index.h"

namespace rung {

// A place in the line of groups at one priority. The lowest goes first, once its time has come.
struct Turn {
  auto operator<=>(const Turn&) const = default;

  uint64_t time = 0;  // From TimeToWord.
  uint64_t tie = 0;
};

// What the choice of the next task needs to know about a pending one.
struct Candidate {
  auto operator<=>(const Candidate&) const = default;
  TaskIndex::Entry entry() const { return {due, sequence, task}; }

  bool started = false;  // It has been out with a worker, and so holds an ordered group.
  Priority priority = kDefaultPriority;
  uint64_t due = 0;  // From TimeToWord.
  uint64_t sequence = 0;
  uint32_t task = 0;
};

// The tasks of one queue that have the same group name. Only Groups looks inside.
class Group {
 private:
  friend class Groups;

  // There is one for each priority at which the group has pending tasks.
  struct Lane {
    bool operator==(const Lane&) const = default;

    Turn turn;
    Priority priority;
    bool in_line;  // If not, the group's limit or order holds it back, and it keeps its turn.
  };

  absl::btree_set<Candidate> pending_;
  absl::InlinedVector<Lane, 1> lanes_;
  uint32_t tasks_ = 0;  // In any state.
  uint32_t leased_ = 0;
  uint32_t name_handle_ = 0;
};

}  // namespace rung
