#include "storage/history/history.h"

#include <chrono>
#include <filesystem>

#include "absl/strings/str_cat.h"
#include "core/history/erase_traces.h"
#include "core/sorted_set/sorted_set.h"
#include "storage/embedded/embedded_log.h"
#include "storage/embedded/file.h"
#include "storage/store.h"
#include "tests/storage/log/memory_log.h"
#include "tests/storage/test_support.h"

namespace rung::storage {
namespace {

using std::chrono::hours;
using std::chrono::minutes;

class HistoryTest : public testing::Test {
 protected:
  void Restart() {
    store_.reset();
    keyspace_ = std::make_unique<Keyspace>();
    keyspace_->set_now(now_);
    store_ = Store::Open(*log_, *keyspace_, options_).value();
    keyspace_->journal().set_enabled(true);
  }

  SortedSet& Scores() { return *keyspace_->FindOrCreate<SortedSet>("scores").value(); }

  // Commits, and finishes any checkpoint that is due.
  void Commit() {
    keyspace_->Settle();
    std::string& effects = keyspace_->journal().buffer();
    if (!effects.empty()) store_->Add(std::exchange(effects, {}));
    do ASSERT_THAT(store_->Step(mutex_), Succeeds());
    while (store_->stats().checkpointing);
  }

  void Pass(Duration span) {
    now_.wall += span;
    keyspace_->set_now(now_);
    store_->SetTime(now_.wall);
    Commit();
  }

  // Gives `members` members the score `round`, a minute after the last round. Returns the time.
  WallTime Write(int round, int members = 20) {
    Pass(minutes(1));
    for (int i = 0; i < members; ++i) Scores().Put(absl::StrCat("member", i), round);
    Commit();
    return now_.wall;
  }

  absl::StatusOr<double> ScoreAt(WallTime time) {
    RUNG_ASSIGN_OR_RETURN(Past past, store_->Recall(time));
    Keyspace then;
    while (!past.finished()) {
      RUNG_RETURN_IF_ERROR(
          past.Step([&](std::string_view effects) { return Load(effects, then); }));
    }
    return then.FindOrCreate<SortedSet>("scores").value()->ScoreOf("member0").value_or(-1);
  }

  Store::Options options_{.checkpoints = {.min_bytes = 1000, .min_slice_bytes = 500},
                          .disk = {.reserve_bytes = 4000},
                          .history = {}};
  Now now_ = kTestStart;
  MemoryLog memory_;
  RecordLog* log_ = &memory_;
  Mutex mutex_;
  std::unique_ptr<Keyspace> keyspace_;
  std::unique_ptr<Store> store_;
};

TEST_F(HistoryTest, EveryMomentSurvivesHundredsOfCheckpointsAndARestart) {
  Restart();
  std::vector<WallTime> times(300);
  for (int round = 0; round < 300; ++round) times[round] = Write(round);
  ASSERT_GT(store_->stats().checkpoints, 80);
  Restart();
  for (int round = 1; round < 300; round += 7) {
    EXPECT_EQ(ScoreAt(times[round]).value(), round);
    EXPECT_EQ(ScoreAt(times[round] - Duration(1)).value(), round - 1);
  }
}

TEST_F(HistoryTest, AMomentOlderThanTheLengthIsRefusedAndItsRecordsGoOnAQuietServer) {
  Restart();
  const WallTime first = Write(0);
  for (int round = 1; round < 50; ++round) Write(round);
  const size_t stored = memory_.stored_bytes();
  Pass(hours(23));
  EXPECT_EQ(ScoreAt(first).value(), 0);
  EXPECT_EQ(memory_.stored_bytes(), stored);
  Pass(hours(2));
  EXPECT_THAT(ScoreAt(first),
              Fails(absl::StatusCode::kOutOfRange, FormatMoment(now_.wall - hours(24))));
  EXPECT_EQ(ScoreAt(now_.wall - hours(24)).value(), 49);
  EXPECT_LT(memory_.stored_bytes(), stored / 5);
  EXPECT_THAT(ScoreAt(now_.wall + minutes(1)), Fails(absl::StatusCode::kOutOfRange, "future"));
}

TEST_F(HistoryTest, ItKeepsNoMoreThanItsBytesAcrossRestarts) {
  options_.history.max_bytes = 20'000;
  Restart();
  for (int round = 0; round < 300; ++round) {
    Write(round);
    if (round % 40 == 0) Restart();
    ASSERT_LT(memory_.stored_bytes(), 24'000);
  }
  const HistoryReach reach = store_->stats().history.value();
  EXPECT_GT(reach.bytes, 15'000);
  EXPECT_THAT(ScoreAt(reach.start), Succeeds());
  EXPECT_THAT(ScoreAt(reach.start - Duration(1)), Fails(absl::StatusCode::kOutOfRange, "earliest"));
}

TEST_F(HistoryTest, ItGoesBeforeAShortDiskRefusesAnyWrite) {
  memory_.SetDiskBytes(100'000);
  Restart();
  for (int round = 0; round < 300; ++round) {
    Write(round);
    ASSERT_THAT(store_->CheckRoom(), Succeeds());
  }
  EXPECT_GT(store_->stats().history->bytes, 10'000);
  memory_.SetDiskBytes(14'000);
  Commit();
  EXPECT_THAT(store_->CheckRoom(), Succeeds());
  EXPECT_EQ(store_->stats().history->bytes, 0);
}

TEST_F(HistoryTest, DeletingMoreThanItsBytesCanStillBeUndone) {
  options_.history.max_bytes = 2000;
  Restart();
  const WallTime before = Write(7, 500) + minutes(1);
  Pass(minutes(2));
  keyspace_->Drop(Scores());
  Commit();
  Pass(hours(23));
  EXPECT_EQ(ScoreAt(before).value(), 7);
  Pass(hours(2));
  EXPECT_LT(memory_.stored_bytes(), 2000);
}

TEST_F(HistoryTest, ItsBytesDoNotPushOutWhatIsBeingRead) {
  options_.history.max_bytes = 2000;
  Restart();
  const WallTime time = Write(7, 500) + minutes(1);
  Pass(minutes(2));
  {
    const absl::StatusOr<Past> reader = store_->Recall(time);
    for (int round = 8; round < 12; ++round) Write(round, 500);
    EXPECT_EQ(ScoreAt(time).value(), 7);
  }
  Commit();
  EXPECT_THAT(ScoreAt(time), Fails(absl::StatusCode::kOutOfRange, "earliest"));
}

// The last of the burst may be the checkpoint that leaves an erased member's bytes behind.
TEST(HistoryListTest, ABurstOfCheckpointsIsThinnedButExpiresOnTime) {
  History history;
  WallTime time = kTestStart.wall;
  for (uint64_t n = 1; n <= 1000; ++n) history.Add({n, time += std::chrono::milliseconds(1), n});
  history.Add({2000, time + hours(20), 2000});
  EXPECT_LT(history.Encode().size(), 1000);
  history.Expire({}, time + hours(24), /*followed=*/false, /*being_read=*/UINT64_MAX);
  EXPECT_EQ(history.floor(), 1000);
}

TEST_F(HistoryTest, MomentsAfterAClockThatWasFarAheadAreRight) {
  Restart();
  Write(0);
  Pass(hours(10));
  Write(1);
  Pass(-hours(10));
  Write(2, 1);
  const WallTime time = Write(3, 1);
  Write(4, 1);
  EXPECT_EQ(ScoreAt(time).value(), 3);
}

TEST_F(HistoryTest, ALogThatIsFollowedKeepsThePreviousCheckpointForAWhileEvenWithNoHistory) {
  options_.history.length = Duration::zero();
  options_.heartbeat_interval = hours(1);
  Restart();
  for (int round = 0; store_->stats().checkpoints < 3; ++round) Write(round);
  const uint64_t previous = memory_.Describe()->floor;
  EXPECT_GT(previous, 1);
  Pass(minutes(9));
  EXPECT_EQ(memory_.Describe()->floor, previous);
  Pass(minutes(2));
  EXPECT_GT(memory_.Describe()->floor, previous);
}

class ErasureDeadlineTest : public HistoryTest {
 protected:
  ErasureDeadlineTest() {
    options_.checkpoints = {};
    log_ = folder_log_.get();
    Restart();
    Write(0);
    Scores().Put("a private name", 1);
    Commit();
    Scores().Erase("a private name");
    RecordErasure(*keyspace_, "a private name", "", true);
    Commit();
  }
  ~ErasureDeadlineTest() override { store_.reset(); }

  bool OnDisk() {
    // A trim returns once the one before it has deleted its files.
    EXPECT_THAT(log_->Trim(log_->Describe()->epoch, 0), Succeeds());
    for (const auto& file : std::filesystem::directory_iterator(folder_.path() / "log")) {
      if (ReadWholeFile(file).value().find("a private name") != std::string::npos) return true;
    }
    return false;
  }

  TemporaryFolder folder_;
  std::unique_ptr<RecordLog> folder_log_ = OpenEmbeddedLog(folder_.path()).value();
};

TEST_F(ErasureDeadlineTest, AQuietServerLosesTheBytesWithinTheHistoryPlusAnHourDespiteRestarts) {
  for (int i = 0; i < 5; ++i) {
    Pass(minutes(10));
    Restart();
  }
  Pass(hours(23));
  EXPECT_TRUE(OnDisk());
  Pass(minutes(70));
  EXPECT_FALSE(OnDisk());
  Pass(hours(2));
  EXPECT_EQ(store_->stats().checkpoints, 0);  // The one before the last restart was enough.
}

TEST_F(ErasureDeadlineTest, DroppingTheHistoryLosesThemAtOnce) {
  std::future<absl::Status> done = store_->RequestCheckpoint(/*drop_history=*/true);
  Commit();
  EXPECT_THAT(done.get(), Succeeds());
  EXPECT_FALSE(OnDisk());
}

}  // namespace
}  // namespace rung::storage
