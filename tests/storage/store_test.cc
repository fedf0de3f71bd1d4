#include "storage/store.h"

#include <thread>

#include "absl/strings/str_cat.h"
#include "core/queue/tasks/task_commands.h"
#include "core/sorted_set/sorted_set.h"
#include "tests/storage/log/memory_log.h"
#include "tests/storage/test_support.h"

namespace rung::storage {
namespace {

class StoreTest : public testing::Test {
 protected:
  StoreTest() { Restart(); }

  void Restart() {
    keyspace_ = std::make_unique<Keyspace>();
    store_ = Store::Open(log_, *keyspace_, options_).value();
    keyspace_->journal().set_enabled(true);
  }

  void Put(std::string_view key, int first, int count) {
    SortedSet& set = *keyspace_->FindOrCreate<SortedSet>(key).value();
    for (int i = first; i < first + count; ++i) set.Put(absl::StrCat("member", i), ++score_);
    EndRequest();
  }

  void EndRequest() {
    keyspace_->Settle();
    store_->Add(std::exchange(keyspace_->journal().buffer(), {}));
  }

  void Step() { ASSERT_THAT(store_->Step(mutex_), Succeeds()); }

  void StepUntilIdle() {
    do Step();
    while (store_->stats().checkpointing);
  }

  template <typename Condition>
  void StepUntil(Condition condition) {
    for (int step = 0; step < 1000 && !condition(); ++step) Step();
    ASSERT_TRUE(condition());
  }

  void SlowDownCheckpoints() {
    options_.checkpoints.max_slice_bytes = options_.checkpoints.min_slice_bytes;
    Restart();
  }

  void Drop(std::string_view key) {
    keyspace_->Drop(*keyspace_->FindAny(key));
    EndRequest();
  }

  void ExpectARestartKeepsEverything() {
    const Rows rows = RowsOf(*keyspace_);
    Restart();
    EXPECT_EQ(RowsOf(*keyspace_), rows);
  }

  Store::Options options_{.checkpoints = {.min_bytes = 1000, .min_slice_bytes = 500},
                          .max_waiting_bytes = 1000,
                          .disk = {.reserve_bytes = 4000, .measurement_pause = Duration(0)}};
  MemoryLog log_;
  Mutex mutex_;
  std::unique_ptr<Keyspace> keyspace_;
  std::unique_ptr<Store> store_;
  double score_ = 0;
};

TEST_F(StoreTest, EndlessUpdatesKeepTheLogWithinThreeTimesTheData) {
  size_t largest = 0;
  for (int update = 0; update < 5000; update += 5) {
    Put("scores", update % 500, 5);
    Step();
    largest = std::max(largest, log_.stored_bytes());
  }
  EXPECT_GT(store_->stats().checkpoints, 10);
  EXPECT_LT(largest, 3 * WholeSnapshot(*keyspace_).size());
}

TEST_F(StoreTest, TasksMakeALongerTailOnlyWithRoomOnTheDiskAndInTheHistory) {
  keyspace_->set_now(kTestStart);
  const auto schedule = [&](int number) {
    const std::string id = absl::StrCat(number % 500);
    const ScheduleTask task{"q", id, "payload", {}, std::chrono::hours(1), OnConflict::kReplace};
    ASSERT_THAT(Execute(task, *keyspace_).status(), Succeeds());
    EndRequest();
  };
  const auto longest_tail = [&](uint64_t disk_bytes) {
    log_.SetDiskBytes(disk_bytes);
    for (int i = 0; i < 500; ++i) schedule(i);
    EXPECT_THAT(store_->CheckpointNow(), Succeeds());
    Restart();
    double longest = 0;
    for (int i = 0; i < 3000; ++i) {
      schedule(i);
      Step();
      const LogSizes sizes = store_->stats().sizes;
      longest = std::max(longest, 1.0 * sizes.tail_bytes / sizes.checkpoint_bytes);
    }
    return longest;
  };
  EXPECT_LT(longest_tail(200'000), 0.6);
  EXPECT_THAT(longest_tail(100'000'000), testing::AllOf(testing::Gt(1.5), testing::Lt(2.5)));

  options_.history = {.max_bytes = 2 * store_->stats().sizes.checkpoint_bytes};
  EXPECT_LT(longest_tail(100'000'000), 0.6);
}

TEST_F(StoreTest, ACheckpointOutrunsEndlessGrowth) {
  for (int first = 0; first < 5000; first += 100) {
    Put("scores", first, 100);
    Step();
  }
  const LogSizes sizes = store_->stats().sizes;
  EXPECT_LT(sizes.tail_bytes, sizes.checkpoint_bytes * 2 / 3);
}

TEST_F(StoreTest, DroppingALargeKeyFreesTheLog) {
  Put("small", 0, 5);
  Put("large", 0, 1000);
  StepUntilIdle();
  Drop("large");
  StepUntilIdle();
  EXPECT_LT(log_.stored_bytes(), 500);
}

TEST_F(StoreTest, ARestartMakesTheTrimThatACrashPrevented) {
  Put("scores", 0, 1);
  Step();
  log_.InjectFaults([] { return MemoryLog::Fault::kUnconfirmed; });
  ASSERT_FALSE(store_->CheckpointNow().ok());  // Its one record is written, but not confirmed.
  log_.InjectFaults(nullptr);
  ASSERT_EQ(log_.Describe()->floor, 1);
  Restart();
  EXPECT_EQ(log_.Describe()->floor, 2);
}

TEST_F(StoreTest, TheTailCountsAcrossRestarts) {
  for (int run = 0; run < 5; ++run) {
    Put("scores", 0, 15);
    StepUntilIdle();
    Restart();
  }
  EXPECT_GT(store_->stats().sizes.checkpoint_bytes, 0);
}

TEST_F(StoreTest, PushesBackUntilTheNextStep) {
  Put("scores", 0, 10);
  EXPECT_FALSE(store_->full());
  Put("scores", 0, 100);
  EXPECT_TRUE(store_->full());
  Step();
  EXPECT_FALSE(store_->full());
}

TEST_F(StoreTest, CloseWritesWhatIsLeftAndAbandonsTheCheckpoint) {
  Put("scores", 0, 1000);
  store_->Close();
  while (store_->AwaitWork()) Step();
  EXPECT_EQ(store_->stats().checkpoints, 0);
  ExpectARestartKeepsEverything();
}

TEST_F(StoreTest, ACrashLoopInMidCheckpointTakesNoLastingRoom) {
  SlowDownCheckpoints();
  log_.SetDiskBytes(1 << 20);
  Put("scores", 0, 1000);
  Step();
  const size_t before = log_.stored_bytes();
  for (int crash = 0; crash < 12; ++crash) {
    Put("scores", crash, 1);
    for (int slice = 0; slice < 20; ++slice) Step();
    ASSERT_TRUE(store_->stats().checkpointing);
    ExpectARestartKeepsEverything();
  }
  // What is left is the records' own headers.
  EXPECT_LT(log_.stored_bytes(), before + 12 * 20 * 20);
}

TEST_F(StoreTest, ACrashLoopCannotFillASharedLog) {
  SlowDownCheckpoints();
  Put("scores", 0, 1000);
  Step();
  const auto crash_loop = [&] {
    for (int crash = 0; crash < 20; ++crash) {
      for (int slice = 0; slice < 30; ++slice) Step();
      Restart();
    }
    return log_.stored_bytes();
  };
  crash_loop();
  const size_t bytes = crash_loop();
  EXPECT_EQ(crash_loop(), bytes);
}

TEST_F(StoreTest, GrowthIsRefusedInTimeAndDeletingBringsItBack) {
  log_.SetDiskBytes(100'000);
  Restart();
  // Few members and many bytes, so that the count of members does not show what deleting frees.
  keyspace_->Create<SortedSet>("bulky").Put(std::string(10'000, '.'), 1);
  EndRequest();
  int members = 0;
  for (; store_->CheckRoom().ok(); members += 2) {
    Put("scores", members, 2);
    ASSERT_NO_FATAL_FAILURE(Step());
  }
  EXPECT_THAT(store_->CheckRoom(), Fails(absl::StatusCode::kResourceExhausted, "delete data"));
  EXPECT_GT(WholeSnapshot(*keyspace_).size(), 33'000);

  // Writes that add nothing, as acks do, go on for twice the size of the disk.
  for (int write = 0; write < 4000; ++write) {
    Put("scores", write % 100, 2);
    ASSERT_NO_FATAL_FAILURE(Step());
  }
  StepUntilIdle();
  log_.SetDiskBytes(log_.stored_bytes() + WholeSnapshot(*keyspace_).size());
  ExpectARestartKeepsEverything();
  EXPECT_FALSE(store_->CheckRoom().ok());

  Drop("bulky");
  Drop("scores");
  StepUntil([&] { return store_->CheckRoom().ok(); });
}

TEST_F(StoreTest, DeletingAFewLargeMembersMakesRoomForACheckpoint) {
  Put("scores", 0, 100);
  keyspace_->Create<SortedSet>("bulky").Put(std::string(100'000, '.'), 1);
  EndRequest();
  StepUntilIdle();
  log_.SetDiskBytes(log_.stored_bytes() + 8000);
  Step();
  EXPECT_FALSE(store_->CheckRoom().ok());
  Drop("bulky");
  StepUntil([&] { return store_->CheckRoom().ok(); });
  EXPECT_LT(log_.stored_bytes(), 4000);
  ExpectARestartKeepsEverything();
}

TEST_F(StoreTest, ACheckpointGivesItsRoomBackWhenSomethingElseFillsTheDisk) {
  SlowDownCheckpoints();
  log_.SetDiskBytes(1 << 20);
  Put("scores", 0, 1000);
  for (int slice = 0; slice < 5; ++slice) Step();
  ASSERT_TRUE(store_->stats().checkpointing);
  log_.SetDiskBytes(log_.stored_bytes() + 2000);
  for (int step = 0; step < 100; ++step) Step();
  EXPECT_FALSE(store_->stats().checkpointing);
  EXPECT_GT(log_.FreeBytes(), 4000);
  EXPECT_FALSE(store_->CheckRoom().ok());

  log_.SetDiskBytes(1 << 20);
  StepUntil([&] { return store_->stats().checkpoints == 1; });
  EXPECT_THAT(store_->CheckRoom(), Succeeds());
  ExpectARestartKeepsEverything();
}

TEST_F(StoreTest, HeartbeatsAndCommitsGoOnWhileACommandHoldsUpACheckpoint) {
  SlowDownCheckpoints();
  options_.heartbeat_interval = Duration(1);
  Restart();
  Put("scores", 0, 1000);
  Step();
  ASSERT_TRUE(store_->stats().checkpointing);
  Put("scores", 0, 1);
  bool committed = false;
  store_->AfterCommit([&](const absl::Status& status) { committed = status.ok(); });
  const uint64_t head = log_.Describe()->head;
  {
    const MutexLock long_command(mutex_);
    std::jthread log_thread([&] {
      for (int step = 0; step < 3 && store_->AwaitWork(); ++step) Step();
    });
  }
  EXPECT_TRUE(committed);
  EXPECT_EQ(log_.Describe()->head, head + 3);
  StepUntilIdle();
  ExpectARestartKeepsEverything();
}

TEST_F(StoreTest, ARestoreThatIsCutShortLeavesTheStoreEmpty) {
  Keyspace source;
  SortedSet& set = source.Create<SortedSet>("scores");
  for (int i = 0; i < 200; ++i) set.Put(absl::StrCat("member", i), i);
  source.Settle();

  ASSERT_THAT(keyspace_->Replay(WholeSnapshot(source)), Succeeds());
  log_.InjectFaults([this] {
    return log_.Describe()->head < 3 ? MemoryLog::Fault::kNone : MemoryLog::Fault::kRejected;
  });
  EXPECT_FALSE(store_->CheckpointNow().ok());
  log_.InjectFaults(nullptr);
  Restart();
  EXPECT_TRUE(store_->recovered().empty);
  EXPECT_EQ(keyspace_->size(), 0);

  ASSERT_THAT(keyspace_->Replay(WholeSnapshot(source)), Succeeds());
  ASSERT_THAT(store_->CheckpointNow(), Succeeds());
  Restart();
  EXPECT_FALSE(store_->recovered().empty);
  EXPECT_EQ(RowsOf(*keyspace_), RowsOf(source));
}

}  // namespace
}  // namespace rung::storage
