// Random commands on a queue, beside a model that keeps its tasks in a map and finds everything by
// looking at all of them.
#include <algorithm>
#include <chrono>
#include <map>
#include <memory>
#include <optional>
#include <random>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "core/completion/complete_task.h"
#include "tests/core/queue/queue_fixture.h"

namespace rung {
namespace {

struct ModelTask {
  int number;  // In order of scheduling.
  int priority;
  std::string group;
  WallTime created;
  WallTime due;
  std::optional<Duration> expire_after;
  std::optional<WallTime> expires;
  TaskState state = TaskState::kPending;
  int attempts = 0;
  bool started = false;
  std::vector<std::string> failures;  // Each is an error and its worker.
  Delivery delivery;
  SteadyTime lease_end;
  std::string text;                  // Its payload, and a header.
  std::optional<WallTime> next_run;  // For a series, which runs each minute.
};

WallTime MinuteAfter(WallTime time) {
  return std::chrono::floor<std::chrono::minutes>(time) + 1min;
}

class QueueModelTest : public QueueTest, public testing::WithParamInterface<int> {
 protected:
  using Lane = std::pair<int, std::string>;  // A priority and a group.
  static constexpr int kMaxAttempts = 7;
  static constexpr Duration kLease = 10s;

  int Below(int bound) { return static_cast<int>(random_() % bound); }
  Duration Span() { return 1s * Below(3) * Below(10); }
  std::string GroupName() { return std::string(Below(4), 'g'); }

  void Step() {
    const std::string id = std::to_string(Below(16));
    const int pick = Below(100);
    if (pick < 35) return Lease();
    if (pick < 43) return PassTime();
    if (pick < 45) return ChangeSettings();
    if (pick < 46) return Reload();
    if (pick < 47) return CancelSome();
    if (pick < 49) return Search();
    const auto found = tasks_.find(id);
    if (found == tasks_.end()) return static_cast<void>(Do(NewTask(id)));
    if (found->second.state == TaskState::kLeased) return Report(id, found->second);
    if (Below(4) == 0) Move(id, found->second);
  }

  ScheduleTask NewTask(const std::string& id) {
    ModelTask& task = tasks_[id] = {++scheduled_, 1 + Below(3) * Below(3), GroupName(), wall(),
                                    wall() + Span() - Span()};
    task.text = "text " + std::to_string(Below(3));
    std::shared_ptr<const Repeat> repeat;
    if (const int pick = Below(8); pick < 2) {
      task.expires = task.due + *(task.expire_after = 1s + 2 * Span());
    } else if (pick < 3) {
      repeat = std::make_shared<Repeat>(Calendar::Create({.cron = "* * * * *"}).value());
      task.next_run = MinuteAfter(task.due);
    }
    return {.queue = "q",
            .id = id,
            .payload = task.text,
            .due = task.due,
            .repeat = repeat,
            .priority = task.priority,
            .group = task.group,
            .expire_after = task.expire_after,
            .headers = {{"text", task.text}}};
  }

  static void StartRun(ModelTask& task, WallTime due) {
    task.state = TaskState::kPending;
    task.due = due;
    task.attempts = 0;
    task.started = false;
  }

  void Move(const std::string& id, ModelTask& task) {
    WallTime first_due = wall();
    if (task.state == TaskState::kDead) {
      Do(RedriveTasks{"q", {id}});
      StartRun(task, wall());
    } else {
      first_due = task.due = wall() + Span();
      Do(RescheduleTask{"q", id, task.due});
    }
    if (!task.started && task.expire_after) task.expires = first_due + *task.expire_after;
  }

  void Report(const std::string& id, ModelTask& task) {
    const Delivery delivery = task.delivery;
    const Duration delay = Span();
    if (const int pick = Below(8); pick < 2 && task.next_run) {
      Ack(delivery);
      StartRun(task, task.next_run.value());
      task.next_run = MinuteAfter(task.due);
      task.number = ++scheduled_;
      task.failures.clear();
    } else if (pick < 2) {
      tasks_.erase(id);
      if (pick == 0) return static_cast<void>(Ack(delivery));
      Do(CompleteTask{Tokens(delivery).tokens[0], {}, {NewTask(id)}});
    } else if (pick < 3) {
      Release(delivery, delay);
      task.state = TaskState::kPending;
      task.due = wall() + delay;
      --task.attempts;
    } else if (pick < 4) {
      Extend(delivery);
      task.lease_end = keyspace().now().steady + kLease;
    } else {
      Nack(delivery, delay);
      Fail(task, "it broke", wall() + delay);
    }
  }

  void Fail(ModelTask& task, const std::string& error, WallTime retry_at) {
    if (task.failures.size() == 5) task.failures.erase(task.failures.begin() + 1);
    task.failures.push_back(error + (error == "expired" ? "" : task.delivery.task.worker));
    const bool dies = error == "expired" || task.attempts == kMaxAttempts;
    task.state = dies ? TaskState::kDead : TaskState::kPending;
    task.due = dies ? wall() : retry_at;
  }

  void PassTime() {
    Advance(1s * Below(4));
    for (auto& [id, task] : tasks_) {
      if (task.state == TaskState::kLeased && task.lease_end <= keyspace().now().steady) {
        Fail(task, "the lease ran out", task.due);
      }
    }
  }

  void ExpireTasks() {
    for (auto at = tasks_.begin(); at != tasks_.end();) {
      ModelTask& task = at->second;
      const bool late = task.state == TaskState::kPending && task.expires && task.expires <= wall();
      if (late) Fail(task, "expired", {});
      at = late && drop_expired_ ? tasks_.erase(at) : std::next(at);
    }
  }

  void ChangeSettings() {
    limit_ = Below(3);
    ordered_ = Below(2) == 0;
    drop_expired_ = Below(2) == 0;
    Configure({.lease = kLease,
               .max_attempts = kMaxAttempts,
               .group_max_in_flight = limit_,
               .ordered = ordered_,
               .drop_expired = drop_expired_});
  }

  void Reload() {
    Restart();
    for (auto& [id, task] : tasks_) task.lease_end = keyspace().now().steady + kLease;
    passed_over_.clear();
  }

  TaskFilter SomeFilter() {
    const auto one_of = [&](std::vector<std::string_view> texts) { return texts[Below(4)]; };
    return {one_of({"", "", "1", "2"}), one_of({"", "", "g", "gg"}),
            one_of({"", "text 1", "broke", "expired"})};
  }

  static bool Matches(const TaskFilter& filter, const std::string& id, const ModelTask& task) {
    const auto has_it = [&](const std::string& text) {
      return text.find(filter.contains) != std::string::npos;
    };
    return id.starts_with(filter.id_prefix) &&
           (filter.group.empty() || filter.group == task.group) &&
           (has_it(task.text) || std::ranges::any_of(task.failures, has_it));
  }

  void CancelSome() {
    const TaskFilter filter = SomeFilter();
    if (filter.empty()) return;
    const auto matches = [&](const auto& task) { return Matches(filter, task.first, task.second); };
    EXPECT_EQ(Do(CancelTasks{"q", filter}).count, std::erase_if(tasks_, matches));
  }

  void Search() {
    const ListTasks search{"q", static_cast<TaskState>(Below(3)), 0, "", SomeFilter()};
    std::set<std::string> expected;
    for (const auto& [id, task] : tasks_) {
      if (task.state == search.state && Matches(search.filter, id, task)) expected.insert(id);
    }
    std::set<std::string> found;
    for (const Task& task : Do(search).tasks) found.insert(task.id);
    EXPECT_EQ(found, expected);
  }

  // Whether `other` must finish, or be leased, before `task` is.
  bool HoldsBack(const ModelTask& other, const ModelTask& task) const {
    if (other.group != task.group || other.state != TaskState::kPending) return false;
    if (ordered_ && !task.group.empty()) {
      return std::tuple(!other.started, other.due, other.number) <
             std::tuple(!task.started, task.due, task.number);
    }
    return other.priority == task.priority &&
           std::tie(other.due, other.number) < std::tie(task.due, task.number);
  }

  // The task that each lane could give now.
  std::map<Lane, std::string> Offers() {
    std::map<Lane, std::string> offers;
    for (const auto& [id, task] : tasks_) {
      if (task.state != TaskState::kPending || task.due > wall()) continue;
      int in_flight = 0;
      bool held = false;
      for (const auto& [other_id, other] : tasks_) {
        in_flight += other.group == task.group && other.state == TaskState::kLeased ? 1 : 0;
        held |= HoldsBack(other, task);
      }
      const int limit = task.group.empty() ? 0 : ordered_ ? 1 : limit_;
      if (!held && (limit == 0 || in_flight < limit)) offers[{task.priority, task.group}] = id;
    }
    return offers;
  }

  void Lease() {
    const std::map<Lane, std::string> offers = Offers();
    const std::string worker(Below(3) * 10, 'w');
    const std::vector<Delivery> deliveries = Do(PopDue{{"q"}, 1, {}, worker});
    ASSERT_EQ(deliveries.empty(), offers.empty());
    if (deliveries.empty()) return;
    ModelTask& task = tasks_.at(deliveries[0].task.id);
    const Lane lane{task.priority, task.group};
    ASSERT_EQ(task.priority, offers.begin()->first.first);
    ASSERT_TRUE(offers.contains(lane) && offers.at(lane) == deliveries[0].task.id);
    ASSERT_EQ(deliveries[0].task.worker, worker);
    std::erase_if(passed_over_, [&](const auto& pair) { return pair.first == lane; });
    for (const auto& [other, id] : offers) {
      if (other == lane || other.first != lane.first) continue;
      ASSERT_TRUE(passed_over_.emplace(other, lane).second) << "a group had two turns to one";
    }
    task.state = TaskState::kLeased;
    task.started = true;
    ++task.attempts;
    task.delivery = deliveries[0];
    task.lease_end = keyspace().now().steady + kLease;
    if (task.next_run && task.next_run <= wall()) {
      task.next_run = MinuteAfter(wall());
      task.number = ++scheduled_;
    }
    // The copy that a series leaves in the dead letters has an id that the model cannot know.
    if (task.next_run && task.attempts == kMaxAttempts) {
      Do(CancelTask{"q", deliveries[0].task.id});
      tasks_.erase(deliveries[0].task.id);
    }
  }

  // Turns are owed only to a lane that could always have gone, by one that has had pending tasks.
  void ForgetLanesThatLeft() {
    const std::map<Lane, std::string> offers = Offers();
    std::set<Lane> pending;
    for (const auto& [id, task] : tasks_) {
      if (task.state == TaskState::kPending) pending.emplace(task.priority, task.group);
    }
    std::erase_if(passed_over_, [&](const auto& pair) {
      return !offers.contains(pair.first) || !pending.contains(pair.second);
    });
  }

  void ExpectSameTasks() {
    const QueueSummary summary = Summary();
    ASSERT_EQ(summary.pending + summary.leased + summary.dead, tasks_.size());
    for (const auto& [id, task] : tasks_) {
      const Task real = Get(id);
      const TaskHeaders::Header headers[] = {{"text", task.text}};
      ASSERT_EQ(real.payload, task.text);
      ASSERT_EQ(real.options, (TaskOptions{static_cast<Priority>(task.priority),
                                           task.group,
                                           task.expire_after.value_or(0s),
                                           {headers, ""}}));
      std::vector<std::string> failures;
      failures.reserve(real.failures.size());
      for (const FailedAttempt& failure : real.failures) {
        failures.push_back(failure.error + failure.worker);
      }
      ASSERT_EQ(
          std::tie(real.state, real.attempts, real.created, real.due, real.expires, failures),
          std::tie(task.state, task.attempts, task.created, task.due, task.expires, task.failures));
    }
  }

  std::mt19937_64 random_{static_cast<uint64_t>(GetParam())};
  std::map<std::string, ModelTask> tasks_;
  std::set<std::pair<Lane, Lane>> passed_over_;  // The first has waited while the second went.
  int scheduled_ = 0;
  int limit_ = 0;
  bool ordered_ = false;
  bool drop_expired_ = false;
};

TEST_P(QueueModelTest, EveryLeaseIsOneThatTheRulesAllow) {
  ChangeSettings();
  for (int step = 0; step < 1'500; ++step) {
    SCOPED_TRACE(step);
    ASSERT_NO_FATAL_FAILURE(Step());
    ForgetLanesThatLeft();
    Advance(0s);
    ExpireTasks();
    ForgetLanesThatLeft();
    if (step % 5 == 0) ASSERT_NO_FATAL_FAILURE(ExpectSameTasks());
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, QueueModelTest, testing::Range(0, 12));

}  // namespace
}  // namespace rung
