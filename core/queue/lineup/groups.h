#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>

#include "absl/container/btree_set.h"
#include "core/base/time.h"
#include "core/container/string_table.h"
#include "core/queue/attributes/priority.h"
#include "core/queue/lineup/group.h"

namespace rung {

struct GroupRules {
  bool operator==(const GroupRules&) const = default;

  uint32_t max_in_flight = 0;  // Zero is no limit.
  bool ordered = false;
};

// A queue's groups, and for each priority the line in which they take turns.
//
// A group joins a line at the time when its first task there is due, and goes to the back when one
// is leased. While it may lease nothing it is in no line. So the choice is the front of a tree,
// however many groups are blocked and however long a backlog is, and nothing has to happen when
// tasks fall due. All of this is derived from the tasks, and none of it is logged.
class Groups {
 public:
  struct Offer {
    Turn turn;
    uint32_t task;
  };

  size_t size() const { return table_.size(); }
  size_t bytes() const;
  std::string_view NameOf(const Group& group) const { return table_.key(group.name_handle_); }
  void PrefetchName(const Group& group) const { table_.PrefetchEntry(group.name_handle_); }

  // A group lives for as long as it has tasks. A task leaves after its last Requeue.
  Group& Join(std::string_view name);
  void Leave(Group& group);

  // These change a group's tasks. Call Requeue after them.
  void Add(Group& group, const Candidate& task);
  void Remove(Group& group, const Candidate& task);
  static void CountLeased(Group& group, int change) { group.leased_ += change; }
  // Puts the group in the lines where it now belongs. In one that it newly joins, it goes behind
  // those that were waiting at `not_before`; in that of `served`, behind all.
  void Requeue(Group& group, WallTime now, WallTime not_before = {},
               std::optional<Priority> served = {});
  // A turn behind every one whose time has come.
  Turn LastTurn(WallTime now);

  // The task of the group whose turn it is, if that has come.
  std::optional<Offer> Next(Priority priority, WallTime now);
  // The earliest time of a turn, or never.
  WallTime FirstTurnTime() const;
  bool IsAtItsLimit(const Group& group) const;

  // New rules, or a clock that has been put back, can misplace any group. Then all are requeued, a
  // slice at a time. Until that is done Next may overlook a group, but it never breaks the rules.
  void SetRules(const GroupRules& rules);
  // Returns whether the clock has been put back.
  bool NoteTime(WallTime now);
  bool sweeping() const { return sweep_.has_value(); }
  void SweepSome(WallTime now);

 private:
  // For each priority: the task that the group would give, and whether it may.
  struct Head {
    const Candidate* task = nullptr;
    bool free = false;
  };

  ByPriority<Head> HeadsOf(const Group& group) const;

  GroupRules rules_;
  StringTable<std::unique_ptr<Group>> table_;
  ByPriority<absl::btree_set<std::pair<Turn, Group*>>> lines_;
  size_t pending_ = 0;
  uint64_t last_tie_ = uint64_t{1} << 63;  // Above every sequence.
  WallTime latest_time_;
  std::optional<uint64_t> sweep_;  // A cursor in the table.
};

}  // namespace rung
