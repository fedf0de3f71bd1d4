#include "tests/core/queue/queue_fixture.h"
#include "tests/core/queue/random_commands.h"

namespace rung {
namespace {

// What the rows do not show: the indexes that replay has to derive from them.
std::vector<std::string> IndexedIds(Keyspace& keyspace) {
  std::vector<std::string> ids;
  for (const std::string& name : keyspace.ListNames(Queue::kType, "", 100)) {
    for (const TaskState state : {TaskState::kPending, TaskState::kDead, TaskState::kDone}) {
      const auto page = Execute(ListTasks{name, state, 1000}, keyspace);
      for (const Task& task : page->tasks) ids.push_back(name + task.id);
    }
    ids.push_back(std::to_string(Execute(GetQueue{name}, keyspace)->leased));
  }
  return ids;
}

class QueueReplayTest : public QueueTest, public testing::WithParamInterface<int> {
 protected:
  void RunSome(int commands) {
    for (int i = 0; i < commands; ++i) {
      RunRandomQueueCommand(keyspace(), random_);
      Advance(1ms * (random_() % 200));
    }
  }

  std::mt19937_64 random_{static_cast<uint64_t>(GetParam())};
};

TEST_P(QueueReplayTest, ACheckpointTakenBesideTrafficRebuildsTheQueues) {
  RunSome(500);
  std::string log;
  const std::string& effects = keyspace().journal().buffer();
  for (Snapshot snapshot(keyspace()); !snapshot.finished();) {
    const size_t logged = effects.size();
    RunSome(10);
    log += effects.substr(logged);
    snapshot.Next(400, log);
  }

  Keyspace replica;
  replica.set_now(keyspace().now());
  ASSERT_EQ(replica.Replay(log), absl::OkStatus());
  replica.Resume();
  EXPECT_TRUE(RowsOf(replica) == RowsOf(keyspace()));
  EXPECT_EQ(IndexedIds(replica), IndexedIds(keyspace()));
  EXPECT_EQ(replica.census().tasks.pending, keyspace().census().tasks.pending);
}

INSTANTIATE_TEST_SUITE_P(Seeds, QueueReplayTest, testing::Range(0, 30));

}  // namespace
}  // namespace rung
