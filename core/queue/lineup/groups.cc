#include "core/queue/lineup/groups.h"

#include <algorithm>
#include <cassert>

#include "core/container/sort_key.h"

namespace rung {
namespace {

constexpr int kGroupsPerSlice = 256;

bool ComesFirstInOrder(const Candidate& a, const Candidate& b) {
  return a.started != b.started ? a.started : a.entry() < b.entry();
}

}  // namespace

size_t Groups::bytes() const {
  size_t turns = 0;
  for (const Priority priority : kPriorities) turns += lines_[priority].size();
  constexpr size_t kNodeHeaderBytes = 16;
  return table_.bytes() + size() * (sizeof(Group) + kNodeHeaderBytes) +
         pending_ * sizeof(Candidate) + turns * sizeof(std::pair<Turn, Group*>);
}

Group& Groups::Join(std::string_view name) {
  const auto [handle, is_new] = table_.Insert(name);
  std::unique_ptr<Group>& group = table_.value(handle);
  if (is_new) {
    group = std::make_unique<Group>();
    group->name_handle_ = handle;
  }
  ++group->tasks_;
  return *group;
}

void Groups::Leave(Group& group) {
  if (--group.tasks_ > 0) return;
  assert(group.pending_.empty() && group.lanes_.empty() && group.leased_ == 0);
  const uint32_t handle = group.name_handle_;
  if (table_.EraseHandle(handle)) table_.value(handle)->name_handle_ = handle;
}

void Groups::Add(Group& group, const Candidate& task) {
  group.pending_.insert(task);
  ++pending_;
}

void Groups::Remove(Group& group, const Candidate& task) {
  [[maybe_unused]] const size_t removed = group.pending_.erase(task);
  assert(removed == 1);
  --pending_;
}

bool Groups::IsAtItsLimit(const Group& group) const {
  const uint32_t limit = rules_.ordered ? 1 : rules_.max_in_flight;
  return limit != 0 && group.leased_ >= limit;
}

// The tasks sort into at most ten runs, by `started` and priority, and only the first of a run can
// be a head.
ByPriority<Groups::Head> Groups::HeadsOf(const Group& group) const {
  const bool has_room = !IsAtItsLimit(group);
  ByPriority<Head> heads;
  const Candidate* first_in_order = nullptr;
  for (auto at = group.pending_.begin(); at != group.pending_.end();
       at = group.pending_.lower_bound({at->started, static_cast<Priority>(at->priority + 1)})) {
    Head& head = heads[at->priority];
    if (!head.task || at->entry() < head.task->entry()) head = {&*at, has_room && !rules_.ordered};
    if (!first_in_order || ComesFirstInOrder(*at, *first_in_order)) first_in_order = &*at;
  }
  if (rules_.ordered && first_in_order) {
    heads[first_in_order->priority] = {first_in_order, has_room};
  }
  return heads;
}

Turn Groups::LastTurn(WallTime now) {
  latest_time_ = std::max(latest_time_, now);
  return {TimeToWord(now), ++last_tie_};
}

void Groups::Requeue(Group& group, WallTime now, WallTime not_before,
                     std::optional<Priority> served) {
  latest_time_ = std::max(latest_time_, now);
  const ByPriority<Head> heads = HeadsOf(group);
  auto& lanes = group.lanes_;
  for (const Priority priority : kPriorities) {
    const auto old = std::ranges::find(lanes, priority, &Group::Lane::priority);
    const bool was_there = old != lanes.end();
    const auto [task, free] = heads[priority];
    if (task == nullptr) {
      if (was_there && old->in_line) lines_[priority].erase({old->turn, &group});
      if (was_there) lanes.erase(old);
      continue;
    }
    Group::Lane lane{{std::max(task->due, TimeToWord(std::min(not_before, now))), task->sequence},
                     priority,
                     free};
    if (task->due <= TimeToWord(now)) {
      if (was_there) lane.turn = old->turn;
      if (served == priority || lane.turn.time > TimeToWord(now)) lane.turn = LastTurn(now);
    }
    if (was_there && *old == lane) continue;
    if (was_there && old->in_line) lines_[priority].erase({old->turn, &group});
    if (lane.in_line) lines_[priority].emplace_hint(lines_[priority].end(), lane.turn, &group);
    (was_there ? *old : lanes.emplace_back()) = lane;
  }
}

std::optional<Groups::Offer> Groups::Next(Priority priority, WallTime now) {
  const auto& line = lines_[priority];
  for (int misplaced = 0; misplaced < kGroupsPerSlice && !line.empty(); ++misplaced) {
    const auto [turn, group] = *line.begin();
    if (turn.time > TimeToWord(now)) break;
    const Head head = HeadsOf(*group)[priority];
    if (head.free && head.task->due <= TimeToWord(now)) return Offer{turn, head.task->task};
    assert(sweeping());
    Requeue(*group, now);
  }
  return std::nullopt;
}

WallTime Groups::FirstTurnTime() const {
  WallTime first = WallTime::max();
  for (const Priority priority : kPriorities) {
    if (lines_[priority].empty()) continue;
    first = std::min(first, WordToTime<WallTime>(lines_[priority].begin()->first.time));
  }
  return first;
}

void Groups::SetRules(const GroupRules& rules) {
  if (std::exchange(rules_, rules) != rules && !table_.empty()) sweep_ = 0;
}

bool Groups::NoteTime(WallTime now) {
  const bool put_back = now < std::exchange(latest_time_, now);
  if (put_back && !table_.empty()) sweep_ = 0;
  return put_back;
}

void Groups::SweepSome(WallTime now) {
  if (!sweep_) return;
  int left = kGroupsPerSlice;
  sweep_ = table_.Scan(*sweep_, [&](std::string_view, const std::unique_ptr<Group>& group) {
    Requeue(*group, now);
    return --left > 0;
  });
  if (*sweep_ == 0) sweep_.reset();
}

}  // namespace rung
