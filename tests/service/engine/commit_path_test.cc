// The engine with its real threads, on a log whose writes the test can hold up or fail.

#include <atomic>
#include <future>
#include <list>
#include <sstream>
#include <thread>

#include "absl/strings/str_cat.h"
#include "core/keys/commands.h"
#include "core/members/commands.h"
#include "core/sorted_set/commands.h"
#include "service/engine/commit/burst.h"
#include "service/engine/commit/log_thread.h"
#include "service/engine/engine.h"
#include "service/engine/recovery.h"
#include "service/engine/time/scheduler.h"
#include "tests/core/keyspace_fixture.h"
#include "tests/core/queue/random_commands.h"
#include "tests/core/sorted_set/random_commands.h"
#include "tests/service/engine/awaited.h"
#include "tests/storage/log/memory_log.h"

namespace rung::service {
namespace {

using storage::MemoryLog;

// Any code, as a command.
struct Script {
  static constexpr CommandInfo kInfo{"Script", Role::kWrite, Growth::kNone};
  using Result = bool;
  void ForEachKey(KeyVisitor /*visit*/) const {}
  absl::StatusOr<Result> Run(Keyspace& keyspace) const {
    keyspace.set_footprint(nullptr);  // No declaration fits every script.
    run(keyspace);
    return true;
  }
  std::function<void(Keyspace&)> run;
};

struct DurableServer {
  DurableServer(MemoryLog& log, const storage::Store::Options& options) {
    EXPECT_EQ(Recover(engine, log, options).status(), absl::OkStatus());
    log_thread.emplace(engine, [this] { failed = true; });
    scheduler.emplace(clock, engine);
  }

  SystemClock clock;
  Engine engine{{}, clock};
  std::atomic<bool> failed = false;
  std::optional<LogThread> log_thread;
  std::optional<Scheduler> scheduler;
};

class CommitPathTest : public testing::Test {
 protected:
  static constexpr SortedSetIncrement kIncrement{"counts", "mia", 1};
  static constexpr CountMembers<SortedSet> kCount{"counts"};

  CommitPathTest() { Restart(); }

  Engine& engine() { return server_->engine; }

  void Restart(const storage::Store::Options& options = {}) {
    server_.reset();
    log_.InjectFaults(nullptr);
    server_.emplace(log_, options);
  }

  // The next write to the log blocks until it is given its fate, which later writes share.
  void StallTheDisk() {
    log_.InjectFaults([this, fate = fate_.get_future().share()] {
      stalled_ = true;
      stalled_.notify_all();
      return fate.get();
    });
  }
  void AwaitStall() { stalled_.wait(false); }
  void FreeTheDisk(MemoryLog::Fault fate = MemoryLog::Fault::kNone) { fate_.set_value(fate); }

  double AppliedIncrements() {
    double count = 0;
    engine().Inspect([&](Keyspace& keyspace) {
      count = Execute(FindMembers<SortedSet>{"counts", {"mia"}}, keyspace)->front().value_or(0);
    });
    return count;
  }

  MemoryLog log_;
  std::promise<MemoryLog::Fault> fate_;
  std::atomic<bool> stalled_ = false;
  std::optional<DurableServer> server_;
};

TEST_F(CommitPathTest, NoReadErrorOrWaiterShowsAWriteBeforeItIsCommitted) {
  const std::string_view keys[] = {"counts"};
  StallTheDisk();
  Awaited waiter(engine(), SortedSetPop{keys}, Request::kForever);
  Awaited served(engine(), kIncrement);
  Awaited write(engine(), kIncrement);
  Awaited read(engine(), kCount);
  Awaited error(engine(), CountMembers<Set>{"counts"});
  AwaitStall();
  EXPECT_FALSE(waiter.done() || write.done() || read.done() || error.done());

  FreeTheDisk();
  EXPECT_EQ(waiter.Await()->members.size(), 1);
  EXPECT_EQ(read.Await().value(), 1);
  EXPECT_THAT(error.Await(), Fails(absl::StatusCode::kFailedPrecondition, "is a sorted set"));
}

TEST_F(CommitPathTest, NoReadShowsThatEveryKeyIsDeletedBeforeThatIsCommitted) {
  ASSERT_TRUE(Awaited(engine(), kIncrement).Await().ok());
  StallTheDisk();
  Awaited flush(engine(), DeleteAllKeys{});
  Awaited read(engine(), kCount);
  AwaitStall();
  EXPECT_FALSE(read.done());
  FreeTheDisk();
  EXPECT_EQ(read.Await().value(), 0);
}

TEST_F(CommitPathTest, AReadOfCommittedDataNeedsNoDisk) {
  ASSERT_TRUE(Awaited(engine(), kIncrement).Await().ok());
  Restart();
  StallTheDisk();
  EXPECT_TRUE(Awaited(engine(), kCount).done());
}

TEST_F(CommitPathTest, AReadOfAQuietKeyDoesNotWaitForOtherKeysButAListingDoes) {
  ASSERT_TRUE(Awaited(engine(), kIncrement).Await().ok());
  StallTheDisk();
  Awaited write(engine(), SortedSetIncrement{"busy", "zoe", 1});
  AwaitStall();
  EXPECT_TRUE(Awaited(engine(), kCount).done());
  Awaited listing(engine(), CountAllKeys{});
  Awaited rename(engine(), RenameKey{"counts", "moved"});
  Awaited old_name(engine(), kCount);
  Awaited new_name(engine(), CountMembers<SortedSet>{"moved"});
  EXPECT_FALSE(listing.done() || old_name.done() || new_name.done());
  FreeTheDisk();
}

TEST_F(CommitPathTest, TheWritesOfABurstShareOneCommit) {
  const uint64_t head = log_.Describe()->head;
  Burst burst;
  Awaited first(engine(), kIncrement);
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  Awaited second(engine(), kIncrement);
  EXPECT_FALSE(first.done());
  burst.End();
  EXPECT_EQ(second.Await().value(), 2);
  EXPECT_EQ(log_.Describe()->head, head + 1);
}

TEST_F(CommitPathTest, ABurstEndsOnAThreadThatIsNeverIdle) {
  Burst burst;
  std::list<Awaited<SortedSetIncrement>> writes;
  do {
    writes.emplace_back(engine(), kIncrement);
  } while (burst.GoesOn());
  EXPECT_EQ(writes.back().Await().value(), writes.size());
}

TEST_F(CommitPathTest, ASlowDiskHoldsRequestsBackInOrderWithoutBlockingTheirThread) {
  Restart({.max_waiting_bytes = 1});
  StallTheDisk();
  Awaited in_flight(engine(), kIncrement);
  AwaitStall();
  Awaited fills_the_buffer(engine(), kIncrement);
  Awaited third(engine(), kIncrement);
  Awaited fourth(engine(), kIncrement);
  EXPECT_EQ(AppliedIncrements(), 2);

  FreeTheDisk();
  EXPECT_EQ(third.Await().value(), 3);
  EXPECT_EQ(fourth.Await().value(), 4);
}

TEST_F(CommitPathTest, AHeldRequestCanBeCancelledOrDrained) {
  const std::string_view keys[] = {"never"};
  Restart({.max_waiting_bytes = 1});
  StallTheDisk();
  Awaited in_flight(engine(), kIncrement);
  AwaitStall();
  Awaited fills_the_buffer(engine(), kIncrement);
  Awaited waiter(engine(), SortedSetPop{keys}, Request::kForever);
  Awaited held(engine(), kIncrement);
  engine().Cancel(waiter);
  engine().Drain();

  FreeTheDisk();
  EXPECT_EQ(server_->log_thread->Stop(), absl::OkStatus());
  EXPECT_EQ(fills_the_buffer.Await().value(), 2);
  EXPECT_TRUE(absl::IsCancelled(waiter.Await().status()));
  EXPECT_EQ(held.Await().status(), ShuttingDown());
  EXPECT_EQ(AppliedIncrements(), 2);
}

TEST_F(CommitPathTest, AFailedWriteAcknowledgesNothingAndARestartRecovers) {
  ASSERT_TRUE(Awaited(engine(), kIncrement).Await().ok());
  StallTheDisk();
  FreeTheDisk(MemoryLog::Fault::kRejected);
  EXPECT_EQ(Awaited(engine(), kIncrement).Await().status(), NotCommitted());
  EXPECT_EQ(Awaited(engine(), kCount).Await().status(), NotCommitted());
  EXPECT_FALSE(server_->log_thread->Stop().ok());
  EXPECT_TRUE(server_->failed);
  Restart();
  EXPECT_EQ(AppliedIncrements(), 1);
}

TEST_F(CommitPathTest, ClientsTimersCheckpointsAndABackupRunTogether) {
  constexpr int kClients = 4;
  constexpr int kRounds = 300;
  Restart({.checkpoints = {.min_bytes = 1000, .min_slice_bytes = 200}, .max_waiting_bytes = 200});
  std::vector<std::jthread> clients;
  clients.reserve(kClients);
  for (int seed = 0; seed < kClients; ++seed) {
    clients.emplace_back([this, random = std::mt19937_64(seed)]() mutable {
      for (int round = 0; round < kRounds; ++round) {
        Awaited sets(engine(), Script{[&](Keyspace& data) { RunRandomSetCommand(data, random); }});
        Awaited tasks(engine(),
                      Script{[&](Keyspace& data) { RunRandomQueueCommand(data, random); }});
        EXPECT_TRUE(Awaited(engine(), kIncrement).Await().ok());
      }
    });
  }

  std::shared_ptr<storage::Backup> backup;
  std::stringstream file;
  std::string piece;
  const Script read_piece{[&](Keyspace& keyspace) {
    if (backup == nullptr) backup = engine().backups().Start(keyspace).value();
    piece = backup->Read().value();
  }};
  while (Awaited(engine(), read_piece).Await().ok() && !piece.empty()) file << piece;
  backup.reset();
  clients.clear();

  EXPECT_GT(StatsOf(engine()).store->checkpoints, 0);
  Restart();
  EXPECT_EQ(AppliedIncrements(), kClients * kRounds);
  SystemClock clock;
  Engine restored({}, clock);
  EXPECT_EQ(Restore(restored, file).status(), absl::OkStatus());
}

}  // namespace
}  // namespace rung::service
