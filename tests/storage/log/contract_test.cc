// What every back end of the log must do.

#include <memory>

#include "storage/log/memory_log.h"
#include "storage/log/rocksdb_log.h"
#include "tests/storage/test_support.h"

namespace rung::storage {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

// A back end keeps its storage, and opens it as a server that has just started would.
class MemoryBackEnd {
 public:
  Log& Reopen() { return log_; }

 private:
  MemoryLog log_;
};

class RocksDbBackEnd {
 public:
  Log& Reopen() {
    log_.reset();
    log_ = OpenRocksDbLog(folder_.path() / "new" / "data").value();
    return *log_;
  }

 private:
  TemporaryFolder folder_;
  std::unique_ptr<Log> log_;
};

template <typename BackEnd>
class LogContractTest : public testing::Test {
 protected:
  Log& log() { return *log_; }
  void Restart() { log_ = &back_end_.Reopen(); }
  LogState State() { return log_->Describe().value(); }
  uint64_t Acquire() { return log_->Acquire(State(), "node").value(); }
  std::vector<std::string> ReadAll(uint64_t after) { return log_->Read(after, SIZE_MAX).value(); }

  uint64_t AcquireAndAppend(const std::vector<std::string>& records) {
    const uint64_t epoch = Acquire();
    for (const std::string& record : records) {
      EXPECT_THAT(log_->Append(epoch, State().head + 1, record), Succeeds());
    }
    return epoch;
  }

 private:
  BackEnd back_end_;
  Log* log_ = &back_end_.Reopen();
};

using BackEnds = testing::Types<MemoryBackEnd, RocksDbBackEnd>;
TYPED_TEST_SUITE(LogContractTest, BackEnds);

TYPED_TEST(LogContractTest, ANewLogIsEmpty) {
  EXPECT_EQ(this->State(), (LogState{.floor = 1, .head = 0, .epoch = 0}));
  EXPECT_THAT(this->ReadAll(0), IsEmpty());
}

TYPED_TEST(LogContractTest, RecordsAndOwnerSurviveARestart) {
  const std::string binary("\0\xff\n", 3);
  const std::string large(3 << 20, 'x');
  const uint64_t epoch = this->AcquireAndAppend({"", binary, large});
  this->Restart();
  EXPECT_EQ(this->State(), (LogState{.floor = 1, .head = 3, .epoch = epoch, .owner = "node"}));
  EXPECT_TRUE(this->ReadAll(0) == (std::vector<std::string>{"", binary, large}));
  EXPECT_GT(this->Acquire(), epoch);
}

TYPED_TEST(LogContractTest, ReadStopsAtItsBudgetButAlwaysAdvances) {
  this->AcquireAndAppend({"aa", "bb", "cc"});
  EXPECT_THAT(this->log().Read(0, 0).value(), ElementsAre("aa"));
  EXPECT_THAT(this->log().Read(0, 3).value(), ElementsAre("aa", "bb"));
  EXPECT_THAT(this->log().Read(2, 100).value(), ElementsAre("cc"));
  EXPECT_THAT(this->log().Read(3, 100).value(), IsEmpty());
}

TYPED_TEST(LogContractTest, AnAppendMustFollowTheHead) {
  const uint64_t epoch = this->AcquireAndAppend({"a"});
  EXPECT_TRUE(IsFenced(this->log().Append(epoch, 1, "overwrites")));
  EXPECT_TRUE(IsFenced(this->log().Append(epoch, 3, "leaves a gap")));
  EXPECT_THAT(this->ReadAll(0), ElementsAre("a"));
}

TYPED_TEST(LogContractTest, ANewEpochFencesTheOldWriter) {
  const uint64_t old_epoch = this->AcquireAndAppend({"a", "b"});
  const uint64_t new_epoch = this->Acquire();
  EXPECT_TRUE(IsFenced(this->log().Append(old_epoch, 3, "stale")));
  EXPECT_TRUE(IsFenced(this->log().Trim(old_epoch, 2)));
  EXPECT_THAT(this->log().Append(new_epoch, 3, "c"), Succeeds());
  EXPECT_THAT(this->ReadAll(0), ElementsAre("a", "b", "c"));
}

TYPED_TEST(LogContractTest, ANodeThatMissedARecordCannotAcquire) {
  const uint64_t epoch = this->Acquire();
  const LogState seen = this->State();
  ASSERT_THAT(this->log().Append(epoch, 1, "unseen"), Succeeds());
  EXPECT_TRUE(IsFenced(this->log().Acquire(seen, "late").status()));
  EXPECT_EQ(this->State().owner, "node");
}

TYPED_TEST(LogContractTest, OneOfTwoRacingNodesAcquires) {
  const LogState seen = this->State();
  EXPECT_THAT(this->log().Acquire(seen, "first"), Succeeds());
  EXPECT_TRUE(IsFenced(this->log().Acquire(seen, "second").status()));
  EXPECT_EQ(this->State().owner, "first");
}

TYPED_TEST(LogContractTest, TrimRaisesTheFloorForGood) {
  const uint64_t epoch = this->AcquireAndAppend({"a", "b", "c", "d"});
  ASSERT_THAT(this->log().Trim(epoch, 3), Succeeds());
  ASSERT_THAT(this->log().Trim(epoch, 2), Succeeds());
  this->Restart();
  EXPECT_EQ(this->State().floor, 3);
  EXPECT_TRUE(IsTrimmed(this->log().Read(1, 100).status()));
  EXPECT_THAT(this->ReadAll(2), ElementsAre("c", "d"));
}

TYPED_TEST(LogContractTest, TrimKeepsTheHead) {
  const uint64_t epoch = this->AcquireAndAppend({"a", "b"});
  ASSERT_THAT(this->log().Trim(epoch, 100), Succeeds());
  this->Restart();
  EXPECT_THAT(this->ReadAll(1), ElementsAre("b"));
}

}  // namespace
}  // namespace rung::storage
