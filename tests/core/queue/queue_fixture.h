#pragma once

#include <deque>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "core/queue/control/queue_commands.h"
#include "core/queue/tasks/lease_commands.h"
#include "core/queue/tasks/task_commands.h"
#include "tests/core/keyspace_fixture.h"

namespace rung {

using std::chrono_literals::operator""h;
using std::chrono_literals::operator""min;
using std::chrono_literals::operator""s;
using std::chrono_literals::operator""ms;
using std::chrono_literals::operator""us;
using Code = absl::StatusCode;
using testing::ElementsAre;
using testing::IsEmpty;

// Shorthand for commands on the queue "q".
class QueueTest : public KeyspaceTest {
 protected:
  WallTime wall() { return keyspace().now().wall; }
  void StepWallClock(Duration step) { SetNow({wall() + step, keyspace().now().steady}); }

  void Configure(const QueueSettingsChange& change) { Do(UpdateQueue{"q", change}); }
  QueueSummary Summary() { return Do(GetQueue{"q"}); }
  Task Get(std::string_view id) { return Do(GetTask{"q", id}); }

  ScheduleOutcome Add(std::string_view id, Duration delay = {}, std::string_view payload = "",
                      OnConflict policy = OnConflict::kReject) {
    return Do(ScheduleTask{"q", id, payload, {}, delay, policy}).outcome;
  }

  // Schedules on "q" whatever queue the command names.
  Task Put(ScheduleTask command) {
    command.queue = "q";
    return Do(command).task;
  }

  // The series "reset".
  ScheduleOutcome Declare(Repeat repeat, std::string_view payload = "payload",
                          OnConflict policy = OnConflict::kReject,
                          std::optional<Duration> delay = {}) {
    return Do(ScheduleTask{"q",
                           "reset",
                           payload,
                           {},
                           delay,
                           policy,
                           std::make_shared<Repeat>(std::move(repeat))})
        .outcome;
  }
  static Repeat DailyAt(const char* local_time) {
    return Repeat(Calendar::Create({.local_time = local_time}).value());
  }
  Duration NextRun() { return Get("reset").due - kTestStart.wall; }

  // The ids of everything that can be leased now.
  std::vector<std::string> PopIds() {
    std::vector<std::string> ids;
    for (const Delivery& delivery : Do(PopDue{{"q"}, 1000})) ids.push_back(delivery.task.id);
    return ids;
  }
  // The same, one at a time, with each acked before the next is leased.
  std::vector<std::string> Drain() {
    std::vector<std::string> ids;
    for (PopDue::Result next; !(next = Do(PopDue{{"q"}})).empty(); Ack(next[0])) {
      ids.push_back(next[0].task.id);
    }
    return ids;
  }
  // There must be a task to lease.
  const Delivery& Pop() { return deliveries_.emplace_back(Do(PopDue{{"q"}}).at(0)); }

  static TokenCommand Tokens(const Delivery& delivery) {
    return {{LeaseToken::Parse("tokens", delivery.token).value()}};
  }
  AckOutcome Ack(const Delivery& delivery) { return Do(AckTasks{Tokens(delivery)}).at(0); }
  AckOutcome Nack(const Delivery& delivery, std::optional<Duration> delay = {}) {
    return Do(NackTasks{Tokens(delivery), "it broke", delay}).at(0);
  }
  AckOutcome Release(const Delivery& delivery, std::optional<Duration> delay = {}) {
    return Do(NackTasks{Tokens(delivery), "", delay, false, true}).at(0);
  }
  AckOutcome Extend(const Delivery& delivery, std::optional<Duration> lease = {}) {
    return Do(ExtendLeases{Tokens(delivery), lease}).at(0);
  }

 private:
  std::deque<Delivery> deliveries_;
};

}  // namespace rung
