#include "core/keyspace/client_table.h"

#include <string>

#include "absl/strings/str_cat.h"
#include "core/base/reason.h"
#include "tests/core/keyspace_fixture.h"

namespace rung {
namespace {

class ClientTableTest : public KeyspaceTest {
 protected:
  ClientTable& clients() { return keyspace().clients(); }

  // The reply to a batch: `fresh` if it runs, or else the first reply or the refusal.
  std::string Send(std::string_view client, uint64_t sequence, uint64_t answered_below,
                   const std::string& fresh = "ran") {
    const BatchNumber number{"game", client, sequence, answered_below};
    const auto first = clients().Find(number);
    if (HasReason(first.status(), Reason::kClientUnknown)) return "unknown";
    if (!first.ok()) return absl::StatusCodeToString(first.status().code());
    if (const std::optional<std::string_view> reply = *first) return std::string(*reply);
    clients().Add(number, fresh, keyspace().now());
    return fresh;
  }
};

TEST_F(ClientTableTest, ARepeatGetsItsFirstReplyUntilItIsAnswered) {
  Send("a", 1, 1, "one");
  Send("a", 2, 1, "two");
  Restart();
  EXPECT_EQ(Send("a", 1, 1), "one");
  EXPECT_EQ(Send("a", 3, 2), "ran");
  Restart();
  EXPECT_EQ(Send("a", 2, 1), "two");
  EXPECT_EQ(Send("a", 1, 1), "FAILED_PRECONDITION");
}

TEST_F(ClientTableTest, ABatchThatItsClientGaveUpOnNeverRunsLate) {
  Send("a", 1, 1);
  Send("a", 3, 3);
  EXPECT_EQ(Send("a", 2, 2), "FAILED_PRECONDITION");
}

TEST_F(ClientTableTest, AReplyThatIsNotLoggedStillAnswersARepeat) {
  Journal journal;
  journal.set_enabled(true);
  ClientTable table(journal, std::chrono::minutes(1));
  table.Add({"game", "a", 1, 1}, "refused", keyspace().now(), /*logged=*/false);
  EXPECT_EQ(table.Find({"game", "a", 1, 1}).value(), "refused");
  EXPECT_EQ(journal.buffer(), "");
}

TEST_F(ClientTableTest, MemoryFollowsTheBatchesInFlight) {
  Send("a", 1, 1);
  const size_t bytes = clients().bytes();
  for (int sequence = 2; sequence < 1000; ++sequence) Send("a", sequence, sequence);
  EXPECT_EQ(clients().bytes(), bytes);
}

TEST_F(ClientTableTest, ASilentClientIsToldThatItIsForgottenEvenIfItRepeatsItsFirstBatch) {
  for (const char* client : {"first", "later", "busy"}) Send(client, 1, 1);
  Send("later", 2, 2);
  Advance(std::chrono::minutes(9));
  Send("busy", 2, 2, "two");
  Restart(std::chrono::minutes(1));
  Advance(std::chrono::seconds(1));
  Restart();
  EXPECT_EQ(clients().size(), 1);
  EXPECT_EQ(Send("first", 1, 1), "unknown");
  EXPECT_EQ(Send("later", 2, 2), "unknown");
  EXPECT_EQ(Send("busy", 2, 2), "two");
}

TEST_F(ClientTableTest, ALateCopyOfItsFirstBatchDoesNotBringAForgottenClientBack) {
  Send("a", 1, 1);
  Send("a", 2, 2);
  Advance(std::chrono::minutes(11));
  Restart();
  EXPECT_EQ(Send("a", 1, 1), "unknown");
  EXPECT_EQ(Send("a", 2, 2), "unknown");
}

TEST_F(ClientTableTest, TheOldestBatchRunsHoweverMuchIsKeptForLaterOnes) {
  clients().set_limit(10'000);
  Send("a", 1, 1);
  Send("a", 3, 2, std::string(6000, 'x'));
  EXPECT_EQ(Send("a", 4, 2), "RESOURCE_EXHAUSTED");
  EXPECT_EQ(Send("a", 2, 2), "ran");
}

TEST_F(ClientTableTest, TheLongestSilentClientsMakeRoomForNewOnes) {
  clients().set_limit(10'000);
  for (int i = 0; i < 100; ++i) {
    Send(absl::StrCat(i), 1, 1);
    Send(absl::StrCat(i), 2, 2, std::string(1000, 'x'));
    Advance(std::chrono::seconds(1));
  }
  EXPECT_LT(clients().size(), 10);
  EXPECT_EQ(Send("0", 2, 2), "unknown");
  EXPECT_EQ(Send("99", 2, 2), std::string(1000, 'x'));
}

TEST_F(ClientTableTest, AClientThatAnswersNothingCannotPushTheOthersOut) {
  clients().set_limit(10'000);
  Send("other", 1, 1, "one");
  uint64_t sequence = 1;
  while (Send("hoarder", sequence, 1) == "ran") ++sequence;
  EXPECT_EQ(Send("hoarder", sequence, 1), "RESOURCE_EXHAUSTED");
  EXPECT_EQ(Send("hoarder", sequence, sequence), "ran");
  EXPECT_EQ(Send("other", 1, 1), "one");
}

TEST_F(ClientTableTest, ReplayingTheLogOverALaterCheckpointChangesNothing) {
  for (int sequence = 1; sequence <= 5; ++sequence) Send("a", sequence, sequence - 1);
  Keyspace replica;
  replica.set_now(keyspace().now());
  ASSERT_EQ(replica.Replay(WholeSnapshot(keyspace())), absl::OkStatus());
  ASSERT_EQ(replica.Replay(keyspace().journal().buffer()), absl::OkStatus());
  EXPECT_EQ(WholeSnapshot(replica), WholeSnapshot(keyspace()));
}

}  // namespace
}  // namespace rung
