// Workers that wait for tasks, on an engine whose clock the test moves.

#include <list>

#include "core/queue/control/queue_commands.h"
#include "core/queue/tasks/lease_commands.h"
#include "core/queue/tasks/task_commands.h"
#include "core/sorted_set/commands.h"
#include "service/cluster/cluster_role.h"
#include "tests/service/engine/awaited.h"
#include "tests/service/engine/fake_clock.h"

namespace rung::service {
namespace {

using namespace std::chrono_literals;

class WaitingWorkersTest : public testing::Test {
 protected:
  ~WaitingWorkersTest() override { engine_.Drain(); }

  template <Command C>
  void Do(const C& command) {
    ASSERT_EQ(Awaited(engine_, command).Await().status(), absl::OkStatus());
  }

  Awaited<PopDue>& AddWorker(std::string_view queue, int tasks) {
    return workers_.emplace_back(engine_, PopDue{{queue}, tasks}, Request::kForever);
  }

  // Paused, with a hundred tasks for each of its hundred workers.
  void AddBusyQueue(std::string_view queue) {
    Do(PauseQueue{queue, true});
    for (int i = 0; i < 10'000; ++i) Do(ScheduleTask{queue});
    for (int i = 0; i < 100; ++i) AddWorker(queue, 100);
  }

  void RunTimers() {
    if (clock_.ringing()) engine_.Tick();
  }

  FakeClock clock_;
  Engine engine_{{}, clock_};
  std::list<Awaited<PopDue>> workers_;
};

TEST_F(WaitingWorkersTest, ABurstGoesOutInSlicesWithOtherCallsInBetween) {
  AddBusyQueue("q");
  Do(PauseQueue{"q", false});
  Do(SortedSetIncrement{"counts", "mia", 1});
  EXPECT_TRUE(workers_.front().done());
  EXPECT_FALSE(std::next(workers_.begin(), 50)->done());

  RunTimers();
  ASSERT_EQ(StatsOf(engine_).waiting, 0);
  for (Awaited<PopDue>& worker : workers_) EXPECT_EQ(worker.Await()->size(), 100);
}

TEST_F(WaitingWorkersTest, ABurstInOneQueueDoesNotHoldUpAnother) {
  Awaited<PopDue>& bystander = AddWorker("quiet", 1);
  AddBusyQueue("busy");
  Do(PauseQueue{"busy", false});
  Do(ScheduleTask{"quiet"});
  Do(SortedSetIncrement{"counts", "mia", 1});
  EXPECT_TRUE(bystander.done());
  EXPECT_FALSE(workers_.back().done());
}

TEST_F(WaitingWorkersTest, ATaskThatFallsDueWhileTheLeadersLeaseHasLapsedIsDelivered) {
  ClusterRole(engine_).ExtendLease(clock_.now().steady + 2s);
  Do(ScheduleTask{.queue = "q", .delay = 3s});
  Awaited<PopDue>& worker = AddWorker("q", 1);
  clock_.Advance(4s);
  RunTimers();
  ASSERT_FALSE(worker.done());

  ClusterRole(engine_).ExtendLease(clock_.now().steady + 2s);
  RunTimers();
  ASSERT_TRUE(worker.done());
  EXPECT_EQ(worker.Await()->size(), 1);
}

}  // namespace
}  // namespace rung::service
