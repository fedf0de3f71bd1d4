// Nodes with their real threads on one log, each with a link to it that the test can cut.

#include "service/cluster/node.h"

#include <atomic>
#include <thread>

#include "core/keys/commands.h"
#include "core/members/commands.h"
#include "core/sorted_set/commands.h"
#include "service/engine/commit/log_thread.h"
#include "tests/service/engine/awaited.h"
#include "tests/service/engine/fake_clock.h"
#include "tests/storage/log/memory_log.h"

namespace rung::service {
namespace {

class LogLink final : public storage::RecordLog {
 public:
  explicit LogLink(storage::RecordLog& log) : log_(log) {}

  std::string location() const override { return log_.location(); }
  absl::StatusOr<storage::LogState> Describe() override {
    return cut ? Unreachable() : log_.Describe();
  }
  absl::StatusOr<uint64_t> Acquire(const storage::LogState& seen, std::string_view node) override {
    return cut ? Unreachable() : log_.Acquire(seen, node);
  }
  absl::Status Append(uint64_t epoch, uint64_t sequence, std::string_view record) override {
    frozen.wait(true);
    return cut ? Unreachable() : log_.Append(epoch, sequence, record);
  }
  absl::StatusOr<std::vector<std::string>> Read(uint64_t after, size_t max_bytes) override {
    return cut ? Unreachable() : log_.Read(after, max_bytes);
  }
  absl::Status Trim(uint64_t epoch, uint64_t before) override {
    return cut ? Unreachable() : log_.Trim(epoch, before);
  }

  std::atomic<bool> cut = false;
  std::atomic<bool> frozen = false;

 private:
  static absl::Status Unreachable() { return absl::UnavailableError("cut"); }

  storage::RecordLog& log_;
};

struct TestNode {
  TestNode(const std::string& address, storage::RecordLog& log, FakeClock& clock)
      : link(log), engine({}, clock), view(address, engine), node(link, engine, view, {}) {
    EXPECT_EQ(node.Join(), absl::OkStatus());
    thread.emplace(node, [] { ADD_FAILURE(); });
  }

  absl::StatusOr<SortedSetIncrement::Result> Increment(Authority needs = Authority::kLeader) {
    return Awaited(engine, SortedSetIncrement{"counts", "mia", 1}, {}, needs).Await();
  }
  absl::StatusOr<double> Count(Authority needs) {
    const std::string_view members[] = {"mia"};
    const FindMembers<SortedSet> find{"counts", members};
    RUNG_ASSIGN_OR_RETURN(const auto scores, Awaited(engine, find, {}, needs).Await());
    return scores.front().value_or(0);
  }
  bool Shows(double count) { return Count(Authority::kReplica).value_or(-1) == count; }
  bool Leads() const { return engine.authority() == Authority::kLeader; }

  LogLink link;
  Engine engine;
  ClusterView view;
  Node node;
  std::optional<LogThread> thread;
};

class NodeTest : public testing::Test {
 protected:
  template <typename Condition>
  static bool Eventually(Condition condition) {
    for (int tries = 0; tries < 20'000 && !condition(); ++tries) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    return condition();
  }

  void AwaitTakeover() {
    ASSERT_TRUE(Eventually([&] {
      if (!second_.Leads()) clock_.Advance(std::chrono::milliseconds(50));
      return second_.Leads();
    }));
  }

  storage::MemoryLog log_;
  FakeClock clock_;
  TestNode first_{"first:1", log_, clock_};
  TestNode second_{"second:1", log_, clock_};
};

TEST_F(NodeTest, AFollowerServesOnlyReadsThatAcceptAReplica) {
  EXPECT_EQ(first_.Increment().value(), 1);
  EXPECT_TRUE(Eventually([&] { return second_.Shows(1); }));
  EXPECT_EQ(second_.Count(Authority::kLeader).status(), NotLeader());
  EXPECT_EQ(second_.Increment().status(), NotLeader());
  EXPECT_EQ(second_.Increment(Authority::kReplica).status(), ReadOnly());
  EXPECT_THAT(second_.view.NodesFor(Authority::kLeader), testing::ElementsAre("first:1"));
}

TEST_F(NodeTest, ALeaderThatStopsHandsOverWithNoTimePassing) {
  EXPECT_EQ(first_.Increment().value(), 1);
  EXPECT_EQ(first_.thread->Stop(), absl::OkStatus());
  EXPECT_FALSE(first_.Leads());
  ASSERT_TRUE(Eventually([&] { return second_.Leads(); }));
  EXPECT_EQ(second_.Increment().value(), 2);
}

TEST_F(NodeTest, AFrozenLeaderNeitherCommitsNorReadsAndThenFollows) {
  EXPECT_EQ(first_.Increment().value(), 1);
  first_.link.frozen = true;
  Awaited doomed(first_.engine, SortedSetIncrement{"counts", "mia", 100});
  AwaitTakeover();
  EXPECT_FALSE(first_.Leads());
  EXPECT_EQ(second_.Increment().value(), 2);
  Awaited stale(first_.engine, CountMembers<SortedSet>{"counts"});

  first_.link.frozen = false;
  first_.link.frozen.notify_all();
  EXPECT_EQ(doomed.Await().status(), NotCommitted());
  EXPECT_EQ(stale.Await().status(), NotLeader());
  EXPECT_TRUE(Eventually([&] { return first_.Shows(2); }));
}

TEST_F(NodeTest, WhileTheLogIsAwayWritesFailAndAfterwardsTheSameLeaderGoesOn) {
  EXPECT_EQ(first_.Increment().value(), 1);
  ASSERT_TRUE(Eventually([&] { return second_.Shows(1); }));
  const std::string_view keys[] = {"never"};
  Awaited waiter(first_.engine, SortedSetPop{keys}, Request::kForever);
  first_.link.cut = second_.link.cut = true;
  EXPECT_TRUE(absl::IsUnavailable(waiter.Await().status()));
  EXPECT_EQ(first_.Increment().status(), NotLeader());
  EXPECT_TRUE(first_.Shows(1) && second_.Shows(1));

  ASSERT_TRUE(Eventually([&] { return !second_.view.state().database_reachable; }));
  clock_.Advance(std::chrono::minutes(1));
  second_.link.cut = false;
  ASSERT_TRUE(Eventually([&] { return second_.view.state().database_reachable; }));
  first_.link.cut = false;
  ASSERT_TRUE(Eventually([&] { return first_.Leads(); }));
  EXPECT_EQ(first_.Increment().value(), 2);
}

TEST_F(NodeTest, ALeaderShowsNoWriteThatItCouldNotCommit) {
  first_.link.frozen = true;
  Awaited unknown(first_.engine, SortedSetIncrement{"counts", "mia", 1});
  first_.link.cut = true;
  first_.link.frozen = false;
  first_.link.frozen.notify_all();
  EXPECT_EQ(unknown.Await().status(), NotCommitted());
  EXPECT_TRUE(absl::IsUnavailable(first_.Count(Authority::kReplica).status()));

  first_.link.cut = false;
  EXPECT_TRUE(Eventually([&] { return first_.Shows(1) && second_.Shows(1); }));
}

TEST_F(NodeTest, AFollowerHidesAnExpiredKeyAndLeavesItsRemovalToTheLeader) {
  ASSERT_TRUE(first_.Increment().ok());
  ASSERT_TRUE(Awaited(first_.engine, ExpireKey{"counts", Duration(1000)}).Await().ok());
  size_t expiring = 0;
  const auto expiring_on_follower = [&] {
    second_.engine.Tick();
    second_.engine.Inspect([&](Keyspace& keyspace) { expiring = keyspace.expiring(); });
    return expiring;
  };
  ASSERT_TRUE(Eventually([&] { return expiring_on_follower() == 1; }));
  clock_.Advance(Duration(1000));
  EXPECT_TRUE(second_.Shows(0));
  EXPECT_EQ(expiring_on_follower(), 1);
  first_.engine.Tick();
  EXPECT_TRUE(Eventually([&] { return expiring_on_follower() == 0; }));
}

}  // namespace
}  // namespace rung::service
