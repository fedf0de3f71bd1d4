#include "core/queue/policy/credit.h"

#include <memory>
#include <random>
#include <vector>

#include "tests/core/queue/queue_fixture.h"

namespace rung {
namespace {

class CreditTest : public QueueTest {
 protected:
  using State = Credit::State;

  PopDueOnCredit::Result Ask() { return Do(PopDueOnCredit{{{"q"}}, credit_}); }
  void Say(const Credit::Message& message) {
    Do(ReportOnTasks{.credit = credit_, .message = message});
  }
  void AddTasks(int count, std::string_view payload = "") {
    for (int i = 0; i < count; ++i) Add("", {}, payload);
  }
  // Lets the worker's leases run out, and returns how long it is then rested.
  Duration Freeze() {
    EXPECT_FALSE(Ask().deliveries.empty());
    Advance(30s);
    const PopDueOnCredit::Result result = Ask();
    EXPECT_EQ(result.credit, State::kResting);
    EXPECT_THAT(result.deliveries, IsEmpty());
    return result.rest;
  }

  int wakes_ = 0;
  const std::shared_ptr<Credit> credit_ = std::make_shared<Credit>(3, 1'000, [this] { ++wakes_; });
};

TEST_F(CreditTest, AWorkerWaitsInLineOnlyWhileItHasCredit) {
  const PopDueOnCredit pop{{{"q"}}, credit_};
  EXPECT_TRUE(pop.Unsatisfied(Do(pop)));
  AddTasks(5);
  EXPECT_EQ(Ask().deliveries.size(), 3);
  EXPECT_FALSE(pop.Unsatisfied(Do(pop)));
}

TEST_F(CreditTest, ASpentWorkerIsWokenOnce) {
  AddTasks(5);
  const PopDueOnCredit::Result first = Ask();
  EXPECT_EQ(first.credit, State::kSpent);
  Ack(first.deliveries[0]);
  Ack(first.deliveries[1]);
  EXPECT_EQ(wakes_, 1);
  EXPECT_EQ(Ask().deliveries.size(), 2);
}

TEST_F(CreditTest, BytesAreCreditToo) {
  AddTasks(3, std::string(600, 'x'));
  const PopDueOnCredit::Result first = Ask();
  EXPECT_EQ(first.deliveries.size(), 2);
  EXPECT_EQ(first.credit, State::kSpent);
  Ack(first.deliveries[0]);
  EXPECT_EQ(Ask().deliveries.size(), 1);
}

TEST_F(CreditTest, CreditReturnsHoweverALeaseEnds) {
  Say({.max_tasks = 6});
  AddTasks(6, "xy");
  const std::vector<Delivery> held = Ask().deliveries;
  Extend(held[5], 1h);
  EXPECT_EQ(credit_->free_tasks(), 0);
  Ack(held[0]);
  Nack(held[1]);
  Release(held[2]);
  Do(CancelTask{"q", held[3].task.id});
  Advance(30s);
  EXPECT_EQ(credit_->free_tasks(), 5);
  keyspace().DropAll();
  keyspace().Settle();
  EXPECT_EQ(credit_->free_tasks(), 6);
  EXPECT_EQ(credit_->free_bytes(), 1'000);
}

TEST_F(CreditTest, ALowerLimitTakesNothingBackAndAHigherOneWakes) {
  AddTasks(9);
  const std::vector<Delivery> held = Ask().deliveries;
  Say({.max_tasks = 1});
  Ack(held[0]);
  Ack(held[1]);
  EXPECT_EQ(wakes_, 0);
  EXPECT_THAT(Ask().deliveries, IsEmpty());
  Say({.max_tasks = 5});
  EXPECT_EQ(wakes_, 1);
  EXPECT_EQ(Ask().deliveries.size(), 4);
}

TEST_F(CreditTest, AStoppedWorkerGetsNothingMoreAndCanStillReport) {
  AddTasks(5);
  const std::vector<Delivery> held = Ask().deliveries;
  Say({.stop = true});
  EXPECT_EQ(wakes_, 1);
  EXPECT_EQ(Release(held[0]), AckOutcome::kDone);
  Say({.max_tasks = 10});
  const PopDueOnCredit::Result last = Ask();
  EXPECT_EQ(last.credit, State::kStopped);
  EXPECT_THAT(last.deliveries, IsEmpty());
}

TEST_F(CreditTest, ASilentWorkerIsRestedForLongerEachTimeUntilItSpeaks) {
  AddTasks(3);
  for (const Duration rest : std::vector<Duration>{1ms, 90s, 450s, 1'890s, 1h}) {
    EXPECT_EQ(Freeze(), rest);
    Advance(rest);
  }
  EXPECT_EQ(Freeze(), 1h);
  wakes_ = 0;
  Say({});
  EXPECT_EQ(wakes_, 1);
  EXPECT_EQ(Freeze(), 1ms);
}

TEST_F(CreditTest, SilenceIsNotHeldAgainstAWorkerThatHasHalfClosed) {
  AddTasks(1);
  Say({.half_closed = true});
  for (int i = 0; i < 5; ++i) {
    EXPECT_EQ(Freeze(), 1ms);
    Advance(1ms);
  }
}

// The worker asks only when a stream would: after a wake, after a rest, or with credit left.
TEST_F(CreditTest, AmidRandomEventsCreditMatchesTheLeasesAndNoWakeIsLost) {
  std::mt19937_64 random(1);
  std::vector<Delivery> held;
  State told = State::kAvailable;
  for (int step = 0; step < 3'000; ++step) {
    const uint64_t pick = random() % 10;
    if (pick < 3) AddTasks(1, "xy");
    if (pick == 3) Advance(20s);
    if (pick == 4) Say({});
    if (pick > 4 && !held.empty()) {
      const Delivery& delivery =
          held[held.size() - 1 - random() % std::min<size_t>(held.size(), 4)];
      pick < 8 ? Ack(delivery) : pick == 8 ? Nack(delivery) : Release(delivery);
    }
    const bool rested = told == State::kResting && credit_->rest_end() <= keyspace().now().steady;
    if (std::exchange(wakes_, 0) > 0 || rested || told == State::kAvailable) {
      const PopDueOnCredit::Result result = Ask();
      held.insert(held.end(), result.deliveries.begin(), result.deliveries.end());
      told = result.credit;
    }
    ASSERT_EQ(credit_->Poll(keyspace().now().steady), told);
    ASSERT_EQ(3 - credit_->free_tasks(), Summary().leased);
  }
  EXPECT_GT(held.size(), 300);
}

}  // namespace
}  // namespace rung
