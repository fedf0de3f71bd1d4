#include "storage/group_commit.h"

#include <array>
#include <thread>

#include "tests/storage/log/memory_log.h"
#include "tests/storage/test_support.h"

namespace rung::storage {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class GroupCommitTest : public testing::Test {
 protected:
  void Read(const std::string& name) {
    group_.AfterCommit([this, name](const absl::Status& committed) {
      replies_.push_back(committed.ok() ? name : name + " failed");
    });
  }

  void Write(const std::string& name) {
    group_.Add(PartKind::kEffects, name);
    Read(name);
  }

  // Commits the open commit, running `meanwhile` while the append is in flight.
  absl::Status Commit(
      const std::function<void()>& meanwhile = [] {},
      MemoryLog::Fault fault = MemoryLog::Fault::kNone) {
    log_.InjectFaults([&] {
      meanwhile();
      return fault;
    });
    return group_.Commit(writer_);
  }

  MemoryLog log_;
  LogWriter writer_{log_, {.epoch = log_.Acquire({}, "node").value()}, 1 << 20};
  GroupCommit group_;
  std::vector<std::string> replies_;
};

TEST_F(GroupCommitTest, WritesShareOneAppendAndReplyAfterIt) {
  Write("a");
  Write("b");
  EXPECT_THAT(Commit([&] { EXPECT_THAT(replies_, IsEmpty()); }), Succeeds());
  EXPECT_THAT(replies_, ElementsAre("a", "b"));
  EXPECT_EQ(log_.Describe()->head, 1);
}

TEST_F(GroupCommitTest, AReadWaitsForExactlyTheWritesItCouldHaveSeen) {
  Read("sees nothing");
  Write("a");
  const auto meanwhile = [&] {
    Read("sees a");
    Write("b");
    Read("sees b");
    EXPECT_THAT(replies_, ElementsAre("sees nothing"));
  };
  EXPECT_THAT(Commit(meanwhile), Succeeds());
  EXPECT_THAT(replies_, ElementsAre("sees nothing", "a", "sees a"));
  EXPECT_THAT(Commit(), Succeeds());
  EXPECT_THAT(replies_, ElementsAre("sees nothing", "a", "sees a", "b", "sees b"));
}

TEST_F(GroupCommitTest, NoReplyWaitsForACheckpoint) {
  group_.Add(PartKind::kCheckpointSlice, "slice");
  Read("before");
  const auto meanwhile = [&] {
    Read("during");
    EXPECT_THAT(replies_, ElementsAre("before", "during"));
  };
  EXPECT_THAT(Commit(meanwhile), Succeeds());
}

TEST_F(GroupCommitTest, AReplyDoesNotOvertakeOnesBeingReleased) {
  group_.Add(PartKind::kEffects, "a");
  group_.AfterCommit([&](const absl::Status&) { Read("second"); });
  Read("first");
  EXPECT_THAT(Commit(), Succeeds());
  EXPECT_THAT(replies_, ElementsAre("first", "second"));
}

TEST_F(GroupCommitTest, AfterAFailedWriteNothingIsAcknowledgedOrWritten) {
  Write("a");
  EXPECT_FALSE(Commit([&] { Write("b"); }, MemoryLog::Fault::kUnconfirmed).ok());
  Write("c");
  Read("read");
  EXPECT_FALSE(Commit().ok());
  EXPECT_THAT(replies_, ElementsAre("a failed", "b failed", "c failed", "read failed"));
  EXPECT_EQ(log_.Describe()->head, 1);
}

TEST_F(GroupCommitTest, ManyThreadsGetEveryReplyInOrderAndCloseDrains) {
  constexpr int kWrites = 2000;
  std::array<int, 4> answered{};
  std::thread log_thread([&] {
    while (group_.AwaitRequest()) EXPECT_THAT(group_.Commit(writer_), Succeeds());
  });
  std::vector<std::thread> clients;
  clients.reserve(answered.size());
  for (int& count : answered) {
    clients.emplace_back([&] {
      for (int i = 0; i < kWrites; ++i) {
        group_.Add(PartKind::kEffects, "effects");
        group_.AfterCommit([&count, i](const absl::Status&) { EXPECT_EQ(count++, i); });
        group_.RequestCommit();
      }
    });
  }
  for (std::thread& client : clients) client.join();
  group_.Close();
  log_thread.join();
  EXPECT_THAT(answered, testing::Each(kWrites));
}

}  // namespace
}  // namespace rung::storage
