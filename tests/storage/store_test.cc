#include "storage/store.h"

#include "absl/strings/str_cat.h"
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
    const Store::Options options{.checkpoints = {.min_bytes = 1000, .min_slice_bytes = 500},
                                 .max_waiting_bytes = 1000};
    store_ = Store::Open(log_, *keyspace_, options).value();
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
  keyspace_->Drop(*keyspace_->FindAny("large"));
  EndRequest();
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
  const Rows rows = RowsOf(*keyspace_);
  Restart();
  EXPECT_EQ(RowsOf(*keyspace_), rows);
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
