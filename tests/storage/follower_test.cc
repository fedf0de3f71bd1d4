// A leader's term and its followers, on one log and one clock that the test moves.

#include "storage/cluster/follower.h"

#include <xxhash.h>

#include <deque>
#include <optional>

#include "core/base/bytes.h"
#include "storage/cluster/term.h"
#include "storage/log_writer.h"
#include "tests/storage/log/memory_log.h"
#include "tests/storage/test_support.h"

namespace rung::storage {
namespace {

using std::chrono::milliseconds;
using testing::ElementsAre;
using testing::IsEmpty;

class FollowerTest : public testing::Test, public Term::Listener {
 protected:
  using Fault = MemoryLog::Fault;

  FollowerTest() { Lead("first"); }

  void Lead(std::string_view node) {
    const LogState state = log_.Describe().value();
    const Recovered recovered =
        Recover(log_, state.head, [](auto) { return absl::Status(); }).value();
    const uint64_t epoch = log_.Acquire(state, node).value();
    term_.emplace(log_, clock_, *this, epoch, recovered);
    writer_.emplace(*term_, LogWriter::Position{epoch, state.head, recovered.checkpoint}, 100);
  }

  absl::Status Write(std::string_view effects) {
    CommitBuffer commit;
    commit.Add(effects.empty() ? PartKind::kHeartbeat : PartKind::kEffects, effects);
    return writer_->Write(commit);
  }
  void Commit(std::string_view effects) { ASSERT_THAT(Write(effects), Succeeds()); }
  void Heartbeat() { Commit(""); }
  // Keeps the one before it, as a leader does.
  void Checkpoint(std::string_view slice) {
    CommitBuffer commit;
    commit.Add(PartKind::kCheckpointBegin, {});
    commit.Add(PartKind::kCheckpointSlice, slice);
    commit.Add(PartKind::kCheckpointEnd, {});
    const uint64_t begin = writer_->head() + 1;
    ASSERT_THAT(writer_->Write(commit), Succeeds());
    ASSERT_THAT(writer_->Trim(std::exchange(last_checkpoint_, begin)), Succeeds());
  }

  // As a leader of another version would write it.
  void HeartbeatInFormat(char format) {
    const LogState state = log_.Describe().value();
    CommitBuffer commit;
    commit.Add(PartKind::kHeartbeat, {});
    std::string record = EncodeRecord({.epoch = state.epoch,
                                       .sequence = state.head + 1,
                                       .ends_commit = true,
                                       .payload = commit.bytes()});
    record.front() = format;
    record.resize(record.size() - sizeof(uint64_t));
    record += ByteWriter().Fixed64(XXH3_64bits(record.data(), record.size())).view();
    ASSERT_THAT(log_.Append(state.epoch, state.head + 1, record), Succeeds());
  }

  absl::Status Poll() { return follower_.Poll(apply_); }
  bool MayTakeOverAfter(Duration span) {
    now_ += span;
    EXPECT_THAT(Poll(), Succeeds());
    return follower_.may_take_over();
  }

  void NextFaults(std::deque<Fault> faults) {
    faults_ = std::move(faults);
    log_.InjectFaults([this] {
      if (faults_.empty()) return Fault::kNone;
      const Fault fault = faults_.front();
      faults_.pop_front();
      return fault;
    });
  }

  void OnCommitted(uint64_t /*sequence*/, SteadyTime lease_end) override { lease_end_ = lease_end; }
  bool OnStalled(const absl::Status& /*why*/) override {
    now_ += milliseconds(100);
    ++stalls_;
    return true;
  }

  MemoryLog log_;
  uint64_t last_checkpoint_ = 0;
  std::deque<Fault> faults_;
  SteadyTime now_ = kTestStart.steady;
  const SteadyClock clock_ = [this] { return now_; };

  std::optional<Term> term_;
  std::optional<LogWriter> writer_;
  SteadyTime lease_end_;
  int stalls_ = 0;

  Follower follower_{log_, clock_};
  std::vector<std::string> applied_;
  const std::function<absl::Status(std::string_view)> apply_ = [this](std::string_view effects) {
    applied_.emplace_back(effects);
    return absl::OkStatus();
  };
};

TEST_F(FollowerTest, PlaysARecordOnlyOnceAnotherFollowsIt) {
  Commit("a");
  ASSERT_THAT(Poll(), Succeeds());
  EXPECT_THAT(applied_, IsEmpty());
  Heartbeat();
  ASSERT_THAT(Poll(), Succeeds());
  EXPECT_THAT(applied_, ElementsAre("a"));
}

TEST_F(FollowerTest, TakesOverOnlyAfterTheLeaseHasEndedAndThenHasTheHead) {
  Commit("a");
  EXPECT_FALSE(MayTakeOverAfter({}));
  EXPECT_FALSE(MayTakeOverAfter(kLease));
  EXPECT_EQ(follower_.leader(), "");
  Commit("b");
  EXPECT_FALSE(MayTakeOverAfter(kLease));
  EXPECT_EQ(follower_.leader(), "first");
  EXPECT_TRUE(MayTakeOverAfter(kTakeoverSilence));
  EXPECT_LT(lease_end_, now_);

  ASSERT_THAT(follower_.TakeOver("second", apply_), Succeeds());
  EXPECT_THAT(applied_, ElementsAre("a", "b"));
  EXPECT_TRUE(IsFenced(Write("c")));
}

TEST_F(FollowerTest, ALateHeartbeatStopsTheTakeover) {
  EXPECT_FALSE(MayTakeOverAfter({}));
  EXPECT_TRUE(MayTakeOverAfter(kTakeoverSilence));
  Heartbeat();
  EXPECT_TRUE(IsFenced(follower_.TakeOver("second", apply_).status()));
}

TEST_F(FollowerTest, TakesOverAtOnceFromALeaderThatResigns) {
  Commit("a");
  ASSERT_THAT(term_->Resign(), Succeeds());
  EXPECT_TRUE(MayTakeOverAfter({}));
}

TEST_F(FollowerTest, AnUnknownAppendIsRepeatedAndItsLeaseCountsFromTheFirstAttempt) {
  NextFaults({Fault::kUnconfirmed});
  Commit("a");
  EXPECT_EQ(stalls_, 0);

  const SteadyTime start = now_;
  NextFaults({Fault::kUnconfirmed, Fault::kRejected, Fault::kRejected});
  Commit("b");
  EXPECT_EQ(stalls_, 2);
  EXPECT_EQ(lease_end_, start + kLease);
  Heartbeat();
  ASSERT_THAT(Poll(), Succeeds());
  EXPECT_THAT(applied_, ElementsAre("a", "b"));
}

TEST_F(FollowerTest, GivesOlderNodesAHeadStartWhenAnOlderLeaderDiesOrResigns) {
  HeartbeatInFormat(1);
  HeartbeatInFormat(1);
  ASSERT_THAT(Poll(), Succeeds());
  EXPECT_FALSE(MayTakeOverAfter(kTakeoverSilence));
  EXPECT_TRUE(MayTakeOverAfter(kOlderFormatHeadStart));

  ASSERT_THAT(log_.Acquire(log_.Describe().value(), ""), Succeeds());
  EXPECT_FALSE(MayTakeOverAfter(Duration(0)));
  EXPECT_TRUE(MayTakeOverAfter(kOlderFormatHeadStart));
}

TEST_F(FollowerTest, StopsAtARecordOfANewerFormatAndNeverTakesOver) {
  HeartbeatInFormat(kFormatVersion + 1);
  HeartbeatInFormat(kFormatVersion + 1);
  ASSERT_THAT(log_.Acquire(log_.Describe().value(), ""), Succeeds());
  EXPECT_THAT(Poll(), Fails(absl::StatusCode::kFailedPrecondition, "run a newer rungd"));
  EXPECT_FALSE(follower_.may_take_over());
}

TEST_F(FollowerTest, RidesOutOneCheckpointButNotTwo) {
  Commit("a");
  Heartbeat();
  ASSERT_THAT(Poll(), Succeeds());
  Commit("b");
  Checkpoint("AB");
  Commit("c");
  Heartbeat();
  ASSERT_THAT(Poll(), Succeeds());
  EXPECT_THAT(applied_, ElementsAre("a", "b", "c"));
  EXPECT_EQ(follower_.recovered().checkpoint_bytes, 2);
  EXPECT_EQ(follower_.recovered().tail_bytes, 1);

  Checkpoint("ABC");
  Checkpoint("ABC");
  EXPECT_TRUE(IsTrimmed(Poll()));
}

TEST_F(FollowerTest, StartsAgainForABackupThatWasRestoredWhileItWatched) {
  ASSERT_THAT(Poll(), Succeeds());
  Checkpoint("RESTORED");
  Heartbeat();
  EXPECT_TRUE(IsTrimmed(Poll()));
  ASSERT_THAT(Follower(log_, clock_).Poll(apply_), Succeeds());
  EXPECT_THAT(applied_, ElementsAre("RESTORED"));
}

TEST_F(FollowerTest, TakesOverFromALeaderThatDiedJustAfterARestore) {
  Checkpoint("RESTORED");
  ASSERT_THAT(Poll(), Succeeds());
  EXPECT_TRUE(IsTrimmed(follower_.TakeOver("second", apply_).status()));
  Follower again(log_, clock_, follower_.committed());
  ASSERT_THAT(again.Poll(apply_), Succeeds());
  EXPECT_THAT(again.TakeOver("second", apply_), Succeeds());
  EXPECT_THAT(applied_, ElementsAre("RESTORED"));
}

TEST_F(FollowerTest, NoticesThatCommittedRecordsAreGoneEvenIfOthersTookTheirPlace) {
  NextFaults({Fault::kUnsynced});
  Commit("a");
  Heartbeat();
  ASSERT_THAT(Poll(), Succeeds());
  Follower former_leader(log_, clock_, term_->committed());

  log_.LosePower();
  EXPECT_THAT(Poll(), Fails(absl::StatusCode::kDataLoss, "lost record 1"));
  Lead("second");
  for (const char* effects : {"x", "y", "z"}) Commit(effects);
  EXPECT_THAT(Poll(), Fails(absl::StatusCode::kDataLoss, "lost record 1"));
  EXPECT_THAT(former_leader.Poll(apply_), Fails(absl::StatusCode::kDataLoss, "lost record 2"));
}

}  // namespace
}  // namespace rung::storage
