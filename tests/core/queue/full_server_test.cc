// Workers can always drain a server that is at its memory limit, and what they report takes no
// more.
#include "core/queue/tasks/queue.h"
#include "tests/core/queue/queue_fixture.h"

namespace rung {
namespace {

class FullServerTest : public QueueTest {
 protected:
  size_t QueueBytes() { return keyspace().Find<Queue>("q").value()->bytes(); }

  const std::string long_error_ = "timed out after " + std::string(1'000, 'x');
};

TEST_F(FullServerTest, ANackKeepsOnlyTheStartOfItsError) {
  Add("a");
  SetMemoryRoom(0);
  Do(NackTasks{Tokens(Pop()), long_error_, 0s});
  EXPECT_EQ(Get("a").last_error(), "timed out afte");
  EXPECT_EQ(Ack(Pop()), AckOutcome::kDone);
}

TEST_F(FullServerTest, AnErrorMayUseTheRoomOfTheOneBefore) {
  Add("a");
  Do(NackTasks{Tokens(Pop()), std::string(100, 'y'), 0s});
  SetMemoryRoom(0);
  Do(NackTasks{Tokens(Pop()), long_error_, 0s});
  EXPECT_EQ(Get("a").last_error(), long_error_.substr(0, 100));
}

TEST_F(FullServerTest, ATaskReservesWhatItsFirstDeliveryTakes) {
  const auto reserved = [&] { return keyspace().census().reserved_bytes; };
  Add("a");
  const size_t each = reserved();
  EXPECT_GT(each, 0);
  Add("b", 1h);
  Add("c", 1h);
  Restart();
  EXPECT_EQ(reserved(), 3 * each);
  Ack(Pop());
  EXPECT_EQ(reserved(), 2 * each);
  Do(CancelTask{"q", "b"});
  EXPECT_EQ(reserved(), each);
  keyspace().Drop(*keyspace().FindAny("q"));
  keyspace().Settle();
  EXPECT_EQ(reserved(), 0);
}

TEST_F(FullServerTest, ASeriesThatKeepsFailingLeavesNoCopies) {
  Configure({.max_attempts = 1});
  Declare(Repeat(1s), std::string(kMaxPayloadBytes, 'x'));
  SetMemoryRoom(0);
  const size_t before = QueueBytes();
  for (int run = 0; run < 30; ++run) {
    Nack(Pop());
    Advance(1s);
  }
  EXPECT_LE(QueueBytes(), before + 100);
  EXPECT_EQ(keyspace().census().tasks.dead_letters, 30);
  EXPECT_EQ(Get("reset").last_error(), "it broke");

  SetMemoryRoom(SIZE_MAX);
  Nack(Pop());
  EXPECT_EQ(Summary().dead, 1);
}

}  // namespace
}  // namespace rung
