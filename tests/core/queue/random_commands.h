// Random commands that between them use every feature of queues. They keep no state of their own,
// so a simulation may swap the keyspace at any point. Many are refused, which is part of the test.
#pragma once

#include <chrono>
#include <initializer_list>
#include <memory>
#include <random>
#include <string>

#include "core/completion/complete_task.h"
#include "core/queue/control/queue_commands.h"
#include "core/queue/tasks/lease_commands.h"
#include "core/queue/tasks/queue.h"
#include "core/queue/tasks/task_commands.h"

namespace rung {

class RandomQueueCommand {
 public:
  RandomQueueCommand(Keyspace& keyspace, std::mt19937_64& random)
      : keyspace_(keyspace), random_(random) {}

  void Run() {
    const uint64_t pick = Below(40);
    if (pick < 14) return Do(NewTask());
    if (pick < 20) return Do(PopDue{{name_, "queue0"}, Signed(4), Maybe(Span()), Worker()});
    if (pick < 32) return UseToken();
    if (pick < 34) return Do(RescheduleTask{name_, id_, {}, Span() - Span()});
    if (pick < 35) return Do(CancelTask{name_, id_});
    if (pick < 36) return Do(UpdateQueue{name_, Settings()});
    if (pick < 37) return Do(PauseQueue{name_, Below(4) == 0});
    if (pick < 38) return Do(RedriveTasks{name_, {id_}});
    if (Below(4) != 0) return;
    if (pick == 38) return Do(RedriveTasks{name_, {}, Filter()});
    Below(2) == 0 ? Do(PurgeTasks{name_, State(), Filter()}) : Do(CancelTasks{name_, Filter()});
  }

 private:
  uint64_t Below(uint64_t bound) { return random_() % bound; }
  int32_t Signed(int32_t bound) { return static_cast<int32_t>(Below(bound)); }
  Duration Span() { return std::chrono::milliseconds(1 << Below(16)); }
  TaskState State() { return static_cast<TaskState>(Below(kTaskStateCount)); }
  std::string_view OneOf(std::initializer_list<std::string_view> choices) {
    return choices.begin()[Below(choices.size())];
  }
  std::string_view GroupName() { return OneOf({"", "", "mia", "zoe", "a long name for a group"}); }
  std::string_view Worker() { return OneOf({"", "w1", "a long name for a worker"}); }
  TaskFilter Filter() { return {OneOf({"", "task1"}), GroupName(), OneOf({"", "", "task"})}; }
  template <typename T>
  std::optional<T> Maybe(T value) {
    return Below(2) == 0 ? std::optional(value) : std::nullopt;
  }
  template <Command C>
  void Do(const C& command) {
    Execute(command, keyspace_).IgnoreError();
  }

  ScheduleTask NewTask() {
    ScheduleTask command{.queue = name_,
                         .id = Below(8) == 0 ? std::string_view() : id_,
                         .payload = payload_,
                         .delay = Maybe(Span()),
                         .on_conflict = static_cast<OnConflict>(Below(6))};
    if (Below(10) == 0) command.repeat = std::make_shared<Repeat>(Span());
    if (Below(20) == 0)
      command.repeat = std::make_shared<Repeat>(
          Calendar::Create({.cron = std::string(OneOf({"", "* * * * *"}))}).value());
    if (name_ == "queue0") return command;  // It stays plain.
    command.priority = Signed(6);
    command.group = GroupName();
    if (Below(3) == 0) command.expire_after = Span();
    if (Below(4) == 0) command.headers = {{"id", id_}, {"a", ""}};
    return command;
  }

  // The token of a task that is leased or, less often, of one that has lost its lease.
  void UseToken() {
    const Queue* queue = keyspace_.Find<Queue>(name_).value_or(nullptr);
    if (queue == nullptr) return;
    const MergedIndex index = queue->index(Below(4) == 0 ? State() : TaskState::kLeased);
    if (index.empty()) return;
    Queue::Handle task = 0;
    uint64_t to_skip = Below(index.size());
    index.VisitFrom({}, [&](const TaskIndex::Entry& entry) {
      task = entry.task;
      return to_skip-- > 0;
    });
    const std::string id(queue->IdOf(task));
    const TaskProgress progress = queue->record(task).progress();
    if (progress.nonce == 0) return;
    const TokenCommand token{{{name_, id, progress.sequence, progress.nonce}}};
    const uint64_t pick = Below(8);
    if (pick < 2) return Do(AckTasks{token});
    if (pick < 3) {
      return Do(CompleteTask{token.tokens[0], {{{"rewards", id_, 1}}}, {NewTask(), NewTask()}});
    }
    if (pick < 6) return Do(NackTasks{token, id_, Maybe(Span()), Below(4) == 0});
    pick == 6 ? Do(ExtendLeases{token, Maybe(Span())})
              : Do(NackTasks{token, "", Maybe(Span()), false, true});
  }

  QueueSettingsChange Settings() {
    return {.lease = Maybe(Span()),
            .max_attempts = Maybe(1 + Signed(3)),
            .min_backoff = Maybe(Span()),
            .max_backoff = Maybe(Span() * 100),
            .jitter = Maybe(Signed(3) / 2.0),
            .rate_limit = Maybe(Signed(2) * 50.0),
            .rate_burst = Maybe(1 + Signed(5)),
            .max_in_flight = Maybe(Signed(2) * 20),
            .dedupe_window = Maybe(Span() * Signed(2)),
            .group_max_in_flight = Maybe(Signed(3)),
            .ordered = Maybe(Below(2) == 0),
            .drop_expired = Maybe(Below(2) == 0)};
  }

  Keyspace& keyspace_;
  std::mt19937_64& random_;
  const std::string name_ = "queue" + std::to_string(Below(3));
  const std::string id_ = "task" + std::to_string(Below(Below(2) == 0 ? 5 : 60));
  const std::string payload_ = std::string(Below(3) * Below(40), static_cast<char>(Below(256)));
};

inline void RunRandomQueueCommand(Keyspace& keyspace, std::mt19937_64& random) {
  RandomQueueCommand(keyspace, random).Run();
  keyspace.Settle();
}

}  // namespace rung
