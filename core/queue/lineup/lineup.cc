#include "core/queue/lineup/lineup.h"

#include <algorithm>

#include "core/container/sort_key.h"

namespace rung {
namespace {

bool HasADueTask(const TaskIndex& index, WallTime now) {
  return index.FirstTime<WallTime>() <= now;
}

}  // namespace

Groups& Lineup::StartGroups() {
  if (!rest_) rest_ = std::make_unique<Rest>();
  return rest_->groups;
}

TaskIndex& Lineup::IndexFor(Priority priority, const Group* group) {
  if (group != nullptr) return rest_->grouped[priority];
  if (priority == kDefaultPriority) return plain_;
  StartGroups();
  return rest_->ungrouped[priority];
}

void Lineup::Add(const Candidate& task, Group* group) {
  IndexFor(task.priority, group).Insert(task.entry());
  if (group != nullptr) rest_->groups.Add(*group, task);
}

void Lineup::Remove(const Candidate& task, Group* group) {
  IndexFor(task.priority, group).Erase(task.entry());
  if (group != nullptr) rest_->groups.Remove(*group, task);
}

void Lineup::EndUngroupedTurn(Priority priority, WallTime now) {
  if (rest_) rest_->ungrouped_turns[priority] = rest_->groups.LastTurn(now);
}

std::optional<uint32_t> Lineup::Next(WallTime now) {
  if (!rest_) return HasADueTask(plain_, now) ? std::optional(plain_.first().task) : std::nullopt;
  if (rest_->groups.NoteTime(now)) rest_->ungrouped_turns = {};
  const std::optional<uint32_t> task = NextByTurn(now);
  if (task || !rest_->groups.sweeping()) return task;
  rest_->groups.SweepSome(now);
  return NextByTurn(now);
}

std::optional<uint32_t> Lineup::NextByTurn(WallTime now) {
  for (const Priority priority : kPriorities) {
    const std::optional<Groups::Offer> offer = rest_->groups.Next(priority, now);
    if (HasADueTask(Ungrouped(priority), now)) {
      const auto& [due, sequence, task] = Ungrouped(priority).first();
      const Turn turn = std::max(Turn{due, sequence}, rest_->ungrouped_turns[priority]);
      if (!offer || turn < offer->turn) return task;
    }
    if (offer) return offer->task;
  }
  return std::nullopt;
}

WallTime Lineup::NextTime() const {
  if (!rest_) return plain_.FirstTime<WallTime>();
  WallTime next = rest_->groups.FirstTurnTime();
  for (const Priority priority : kPriorities) {
    next = std::min(next, Ungrouped(priority).FirstTime<WallTime>());
  }
  return next;
}

MergedIndex Lineup::All() const {
  if (!rest_) return Of(kDefaultPriority);
  MergedIndex all;
  for (const Priority priority : kPriorities) {
    all.Add(Ungrouped(priority));
    all.Add(rest_->grouped[priority]);
  }
  return all;
}

MergedIndex Lineup::Of(Priority priority) const {
  MergedIndex tasks;
  if (rest_ || priority == kDefaultPriority) tasks.Add(Ungrouped(priority));
  if (rest_) tasks.Add(rest_->grouped[priority]);
  return tasks;
}

size_t Lineup::bytes() const {
  size_t total = rest_ ? sizeof(Rest) + rest_->groups.bytes() : 0;
  const MergedIndex all = All();
  for (const TaskIndex* part : all.parts()) total += part->bytes();
  return total;
}

}  // namespace rung
