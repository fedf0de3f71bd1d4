#include "service/engine/dispatcher.h"

#include <deque>
#include <string>

#include "core/base/reason.h"
#include "core/set/set.h"
#include "core/sorted_set/sorted_set.h"
#include "service/engine/transaction.h"
#include "tests/core/keyspace_fixture.h"
#include "tests/service/engine/fake_heap.h"

namespace rung::service {
namespace {

using namespace std::chrono_literals;

std::string Padded(std::string word, size_t bytes) { return word.append(bytes, ' '); }

// The smallest commands that show each way in which the dispatcher treats one.
struct ProbeCommand {
  static constexpr CommandInfo kInfo{"Probe", Role::kWrite, Growth::kNone};
  using Result = std::string;
  void ForEachKey(KeyVisitor visit) const { visit("key", key); }
  std::string_view key = "k";
};

struct GiveProbe : ProbeCommand {
  absl::StatusOr<Result> Run(Keyspace& keyspace) const {
    keyspace.set_footprint(nullptr);  // It stands for any write that runs at the memory limit.
    RUNG_ASSIGN_OR_RETURN(Set * set, keyspace.FindOrCreate<Set>(key));
    return Padded(set->Insert(member) ? "new" : "old", reply_bytes);
  }
  std::string_view member;
  size_t reply_bytes = 0;
};

struct TakeProbe : ProbeCommand {
  static constexpr Taker kTaker{ValueType::kSet, /*served_in_slices=*/false};
  absl::StatusOr<Result> Run(Keyspace& keyspace) const {
    RUNG_ASSIGN_OR_RETURN(Set * set, keyspace.Find<Set>(key));
    std::string member(set == nullptr ? "" : set->members().At(0));
    if (set != nullptr) set->Erase(member);
    return member;
  }
  bool Unsatisfied(const Result& member) const { return member.empty(); }
};

struct CountDownProbe : ProbeCommand {
  absl::StatusOr<Result> Run(Keyspace&) const { return std::to_string(left); }
  bool Continue(const Result&) { return left-- > 0; }
  int left;
};

// Takes a member in its first slice, and nothing in its second.
struct SlicedTakeProbe : TakeProbe {
  bool Continue(const Result& member) const { return !member.empty(); }
};

struct GrowProbe : ProbeCommand {
  static constexpr CommandInfo kInfo{"Grow", Role::kWrite, Growth::kGrows};
  absl::StatusOr<Result> Run(Keyspace&) const {
    heap->Allocate(mebibytes << 20);
    return "grown";
  }
  FakeHeap* heap;
  size_t mebibytes;
};

struct LookProbe : ProbeCommand {
  static constexpr CommandInfo kInfo{"Look", Role::kRead, Growth::kNone};
  absl::StatusOr<Result> Run(Keyspace& keyspace) const {
    keyspace.CountWork(work);
    return Padded("seen", reply_bytes);
  }
  size_t reply_bytes = 0;
  size_t work = 0;
};

class ProbeRequest final : public Request, public Repeatable {
 public:
  template <Command... C>
  explicit ProbeRequest(C... commands) {
    (Own(commands), ...);
    operations = pointers_;
  }

  // The results, or what became of the request.
  std::string Seen() const {
    if (!status_) return "waiting";
    if (!status_->ok()) return absl::StatusCodeToString(status_->code());
    return repeated_ ? "again " + *repeated_ : Results();
  }

  const absl::Status& status() const { return status_.value(); }

  // Makes `count` of the commands, starting at `first`, the members of a transaction.
  void Guard(Transaction& guard, int first, int count) {
    for (int i = first; i < first + count; ++i) pointers_[i]->transaction = &guard;
    pointers_.insert(pointers_.begin() + first, &guard);
    operations = pointers_;
  }

  void Done(absl::Status status) override { status_ = status; }
  Id id() const override { return number ? Id(*number) : RequestId{"", "id", fingerprint}; }
  std::optional<std::string_view> FirstReply() override { return reply_ = Results(); }
  void Repeat(std::string_view first_reply) override { repeated_ = first_reply; }

  uint64_t fingerprint = 0;
  std::optional<BatchNumber> number;

 private:
  template <Command C>
  void Own(C command) {
    auto bound = std::make_unique<Bound<C>>(command);
    results_.push_back(&bound->result);
    pointers_.push_back(bound.get());
    owned_.push_back(std::move(bound));
  }
  std::string Results() const {
    std::string text;
    for (const auto* result : results_) {
      text += result->ok() ? (*result)->substr(0, (*result)->find(' '))
                           : absl::StatusCodeToString(result->status().code());
      text += ';';
    }
    return text;
  }

  std::vector<std::unique_ptr<Operation>> owned_;
  std::vector<Operation*> pointers_;
  std::vector<const absl::StatusOr<std::string>*> results_;
  std::optional<absl::Status> status_;
  std::optional<std::string> repeated_;
  std::string reply_;
};

class DispatcherTest : public KeyspaceTest {
 protected:
  template <Command... C>
  ProbeRequest& Make(C... commands) {
    return requests_.emplace_back(commands...);
  }
  ProbeRequest& Start(ProbeRequest& request) {
    dispatcher_.Submit(request);
    Complete();
    return request;
  }
  ProbeRequest& Give(std::string_view member) { return Start(Make(GiveProbe{{}, member})); }
  ProbeRequest& Wait(Duration wait = Request::kForever) {
    ProbeRequest& request = Make(TakeProbe{});
    request.wait = wait;
    return Start(request);
  }
  ProbeRequest& GiveOnce(std::string_view member) {
    ProbeRequest& request = Make(GiveProbe{{}, member});
    request.fingerprint = HashOf(member);
    request.repeatable = &request;
    return Start(request);
  }
  void Pass(Duration span) {
    keyspace().set_now({keyspace().now().wall + span, keyspace().now().steady + span});
    while (dispatcher_.RunDue()) Complete();
  }
  void Complete() {
    for (const auto& [request, status] : dispatcher_.TakeCompletions()) request->Done(status);
  }

  void Watch(std::string_view key) { Do(WatchKeys{{&key, 1}, &watched_}); }

  GrowProbe Grow(size_t mebibytes) { return {{}, &heap_, mebibytes}; }

  WatchedKeys watched_;
  Transaction guard_{watched_};
  FakeHeap heap_;
  const Limits limits_{.memory = 100 << 20, .waiters = 3};
  MemoryAccount memory_{keyspace(), limits_, &heap_};
  Dispatcher dispatcher_{keyspace(), limits_, memory_};
  std::deque<ProbeRequest> requests_;
};

TEST_F(DispatcherTest, TheOldestLiveWaiterIsServedFirst) {
  ProbeRequest& cancelled = Wait();
  ProbeRequest& older = Wait();
  ProbeRequest& younger = Wait();
  dispatcher_.Cancel(cancelled);
  Give("a");
  EXPECT_EQ(cancelled.Seen(), "CANCELLED");
  EXPECT_EQ(older.Seen(), "a;");
  EXPECT_EQ(younger.Seen(), "waiting");
}

TEST_F(DispatcherTest, WaitersAreServedOnlyAfterTheWholeRequest) {
  ProbeRequest& waiter = Wait();
  EXPECT_EQ(Start(Make(GiveProbe{{}, "a"}, TakeProbe{})).Seen(), "new;a;");
  EXPECT_EQ(waiter.Seen(), "waiting");
}

TEST_F(DispatcherTest, AWaitEndsEmptyAtItsDeadlineAndNoSooner) {
  ProbeRequest& waiter = Wait(5s);
  EXPECT_EQ(dispatcher_.NextDeadlines().steady, kTestStart.steady + 5s);
  Pass(5s - 1us);
  EXPECT_EQ(waiter.Seen(), "waiting");
  Pass(1us);
  EXPECT_EQ(waiter.Seen(), ";");
  EXPECT_EQ(dispatcher_.NextDeadlines(), Deadlines{});
}

TEST_F(DispatcherTest, AWaiterSitsOutAKeyOfAnotherType) {
  ProbeRequest& waiter = Wait();
  dispatcher_.Inspect([](Keyspace& keyspace) { keyspace.Create<SortedSet>("k").Put("z", 1); });
  dispatcher_.Inspect([](Keyspace& keyspace) { keyspace.DropAll(); });
  Give("a");
  EXPECT_EQ(waiter.Seen(), "a;");
}

TEST_F(DispatcherTest, ARepeatGetsTheFirstReplyForTenMinutes) {
  EXPECT_EQ(GiveOnce("a").Seen(), "new;");
  Pass(10min - 1us);
  EXPECT_EQ(GiveOnce("a").Seen(), "again new;");
  EXPECT_EQ(GiveOnce("b").Seen(), "INVALID_ARGUMENT");
  Pass(1us);
  EXPECT_EQ(GiveOnce("a").Seen(), "old;");
}

TEST_F(DispatcherTest, NoStepOfTheWallClockEndsOrProlongsAReceipt) {
  const auto step = [&](Duration by) {
    keyspace().set_now({keyspace().now().wall + by, keyspace().now().steady});
  };
  GiveOnce("a");
  step(std::chrono::years(1));
  Pass(9min);
  EXPECT_EQ(GiveOnce("a").Seen(), "again new;");
  Pass(1min);
  EXPECT_EQ(GiveOnce("b").Seen(), "new;");
  step(-std::chrono::years(1));
  Pass(10min);
  EXPECT_EQ(keyspace().receipts().size(), 0);
}

TEST_F(DispatcherTest, OperationsPastTheWorkBudgetDoNotRun) {
  const LookProbe costly{{}, 0, 600};
  ProbeRequest& request = Make(costly, costly, costly, GiveProbe{{}, "a"});
  request.budget.work = 1000;
  EXPECT_EQ(Start(request).Seen(), "seen;seen;RESOURCE_EXHAUSTED;RESOURCE_EXHAUSTED;");
}

TEST_F(DispatcherTest, InABatchSlicedWorkStopsAtTheWorkBudget) {
  ProbeRequest& request = Make(CountDownProbe{{}, 3}, CountDownProbe{{}, 1000});
  request.budget.work = kMaxBatchWork;
  EXPECT_EQ(Start(request).Seen(), "0;RESOURCE_EXHAUSTED;");
  EXPECT_EQ(ReasonOf(request.operations.back()->status()), Reason::kRequestFull);
}

TEST_F(DispatcherTest, ADivisibleRequestLeavesWhatIsPastEitherBudget) {
  const LookProbe costly{{}, 600, 600};
  for (const Budget& budget : {Budget{.reply_bytes = 1000}, Budget{.work = 1000}}) {
    ProbeRequest& request = Make(costly, costly, GiveProbe{{}, "a"});
    request.budget = budget;
    request.divisible = true;
    EXPECT_EQ(Start(request).Seen(), "seen;seen;UNKNOWN;");
    EXPECT_EQ(request.answered, 2);
    EXPECT_EQ(request.first_refusal, absl::StatusCode::kOk);
  }
  EXPECT_EQ(keyspace().size(), 0);
}

TEST_F(DispatcherTest, ADivisibleRequestStopsAfterATransactionAndNotWithinIt) {
  const LookProbe costly{{}, 0, 600};
  ProbeRequest& request = Make(costly, costly, costly, costly);
  request.Guard(guard_, 0, 3);
  request.budget.work = 1000;
  request.divisible = true;
  EXPECT_EQ(Start(request).Seen(), "seen;seen;seen;UNKNOWN;");
  EXPECT_EQ(request.answered, 4);
}

TEST_F(DispatcherTest, ATransactionThatIsLeftForLaterKeepsItsWatch) {
  Watch("k");
  ProbeRequest& request = Make(LookProbe{{}, 0, 1000}, GiveProbe{{}, "a"});
  request.Guard(guard_, 1, 1);
  request.budget.work = 1000;
  request.divisible = true;
  EXPECT_EQ(Start(request).answered, 1);
  EXPECT_EQ(watched_.size(), 1);
}

TEST_F(DispatcherTest, ATransactionIsSkippedIfAWatchedKeyHasChanged) {
  Watch("k");
  ProbeRequest& request = Make(GiveProbe{{}, "a"}, GiveProbe{{}, "b"}, GiveProbe{{}, "b"});
  request.Guard(guard_, 1, 1);
  EXPECT_EQ(Start(request).Seen(), "new;ABORTED;new;");
  EXPECT_FALSE(guard_.result.value());
  EXPECT_TRUE(watched_.empty());
}

TEST_F(DispatcherTest, ATransactionIsRefusedWholeIfOneMemberIsAndStillEndsItsWatch) {
  Watch("k");
  heap_.Allocate(100 << 20);
  ProbeRequest& request = Make(GiveProbe{{}, "a"}, Grow(1), GiveProbe{{}, "a"});
  request.Guard(guard_, 0, 2);
  EXPECT_EQ(Start(request).Seen(), "ABORTED;ABORTED;new;");
  EXPECT_EQ(guard_.status().code(), absl::StatusCode::kResourceExhausted);
  EXPECT_EQ(request.first_refusal, absl::StatusCode::kResourceExhausted);
  EXPECT_TRUE(watched_.empty());
}

TEST_F(DispatcherTest, ARefusalAfterATransactionLeavesItAlone) {
  heap_.Allocate(100 << 20);
  ProbeRequest& request = Make(GiveProbe{{}, "a"}, Grow(1));
  request.Guard(guard_, 0, 1);
  EXPECT_EQ(Start(request).Seen(), "new;RESOURCE_EXHAUSTED;");
}

TEST_F(DispatcherTest, LongWorkThatLosesTheLeadHalfwayDoesNotClaimThatNothingRan) {
  ProbeRequest& long_work = Start(Make(CountDownProbe{{}, 3}));
  dispatcher_.set_authority(Authority::kReplica);
  Pass(0s);
  EXPECT_EQ(ReasonOf(long_work.status()), Reason::kInDoubt);
}

TEST_F(DispatcherTest, AServerThatStartsFarPastItsLimitHasAnOverdraftForRequestIds) {
  heap_.Allocate(300 << 20);
  EXPECT_EQ(GiveOnce("a").Seen(), "new;");
  Pass(10min);
  heap_.Allocate(13 << 20);
  EXPECT_THAT(GiveOnce("b").status(),
              Fails(absl::StatusCode::kResourceExhausted, "no room to remember"));
  EXPECT_EQ(Give("b").Seen(), "new;");
}

TEST_F(DispatcherTest, TheRefusalAtTheLimitNamesWhatHoldsTheMemory) {
  heap_.Allocate(100 << 20);
  EXPECT_THAT(memory_.CheckRoomFor(1),
              Fails(absl::StatusCode::kResourceExhausted, "100 MiB in data; delete"));
}

TEST_F(DispatcherTest, WhatBackupsHoldDoesNotCountTowardTheLimit) {
  heap_.Allocate(100 << 20);
  memory_.set_backup_bytes(60 << 20);
  EXPECT_EQ(memory_.CheckRoomFor(1), absl::OkStatus());
}

TEST_F(DispatcherTest, WhatTasksHaveReservedCountsTowardTheLimit) {
  heap_.Allocate(60 << 20);
  keyspace().census().reserved_bytes = 40 << 20;
  EXPECT_EQ(memory_.CheckRoomFor(1).code(), absl::StatusCode::kResourceExhausted);
}

TEST_F(DispatcherTest, OperationsPastTheReplyBudgetDoNotRun) {
  ProbeRequest& request = Make(GiveProbe{{}, "a", kReplyBudgetBytes}, GiveProbe{{}, "b"});
  request.budget.reply_bytes = kReplyBudgetBytes;
  EXPECT_EQ(Start(request).Seen(), "new;RESOURCE_EXHAUSTED;");
  EXPECT_EQ(Give("b").Seen(), "new;");
}

TEST_F(DispatcherTest, OtherRequestsRunBetweenTheSlicesOfLongWork) {
  ProbeRequest& long_work = Start(Make(CountDownProbe{{}, 3}));
  EXPECT_EQ(Give("a").Seen(), "new;");
  EXPECT_EQ(long_work.Seen(), "waiting");
  Pass(0s);
  EXPECT_EQ(long_work.Seen(), "0;");
}

TEST_F(DispatcherTest, EachOperationIsHeldToTheCallersGrant) {
  const Caller reader{"reader", {Role::kRead, "eu:"}};
  ProbeRequest& request = Make(LookProbe{{"eu:a"}}, LookProbe{{"us:a"}}, GiveProbe{{"eu:a"}, "m"});
  request.caller = &reader;
  EXPECT_EQ(Start(request).Seen(), "seen;PERMISSION_DENIED;PERMISSION_DENIED;");
  EXPECT_EQ(keyspace().size(), 0);
}

TEST_F(DispatcherTest, ARevokedWaiterTakesNothingAndHoldsUpNoOne) {
  Caller former{"former"};
  ProbeRequest& revoked = Wait();
  revoked.caller = &former;
  ProbeRequest& next = Wait();
  former.revoked = true;
  Give("a");
  EXPECT_EQ(revoked.Seen(), "UNAUTHENTICATED");
  EXPECT_EQ(next.Seen(), "a;");
}

TEST_F(DispatcherTest, AWaiterTooManyIsRefusedUnlessItNeedNotWait) {
  for (int i = 0; i < 3; ++i) Wait();
  EXPECT_EQ(Wait().Seen(), "RESOURCE_EXHAUSTED");
  Start(Make(GiveProbe{{"other"}, "a"}));
  ProbeRequest& satisfied = Make(TakeProbe{{"other"}});
  satisfied.wait = Request::kForever;
  EXPECT_EQ(Start(satisfied).Seen(), "a;");
}

TEST_F(DispatcherTest, AtTheMemoryLimitOnlyGrowthIsRefused) {
  heap_.Allocate(95 << 20);
  EXPECT_EQ(Start(Make(Grow(10), Grow(1))).Seen(), "grown;grown;");
  EXPECT_EQ(Start(Make(Grow(1), LookProbe{}, TakeProbe{})).Seen(), "RESOURCE_EXHAUSTED;seen;;");
  heap_.in_use = 0;
  Pass(1s);
  EXPECT_EQ(Start(Make(Grow(1))).Seen(), "grown;");
}

TEST_F(DispatcherTest, AtTheMemoryLimitKeptResultsAreDropped) {
  keyspace().results().Put("query", nullptr, 1 << 20, keyspace().now().steady);
  heap_.Allocate(100 << 20);
  Start(Make(Grow(1)));
  EXPECT_EQ(keyspace().results().bytes(), 0);
}

TEST_F(DispatcherTest, OneRequestCannotRunFarPastTheMemoryLimit) {
  EXPECT_EQ(Start(Make(Grow(70), Grow(70), Grow(70))).Seen(), "grown;grown;RESOURCE_EXHAUSTED;");
}

TEST_F(DispatcherTest, AtTheMemoryLimitOnlyAChangeLeavesAReceipt) {
  Give("old");
  heap_.Allocate(100 << 20);
  EXPECT_EQ(GiveOnce("old").Seen(), "old;");
  EXPECT_EQ(keyspace().receipts().size(), 0);
  EXPECT_EQ(GiveOnce("new").Seen(), "new;");
  EXPECT_EQ(GiveOnce("new").Seen(), "again new;");
}

TEST_F(DispatcherTest, AtTheMemoryLimitAChangeInAnEarlierSliceLeavesAReceiptToo) {
  Give("a");
  heap_.Allocate(100 << 20);
  ProbeRequest& purge = Make(SlicedTakeProbe{});
  purge.repeatable = &purge;
  Start(purge);
  Pass(1s);
  EXPECT_EQ(keyspace().receipts().size(), 1);
}

TEST_F(DispatcherTest, ALateCopyOfABatchThatAFullServerRefusedDoesNotRun) {
  const auto send = [&](uint64_t sequence) {
    ProbeRequest& batch = Make(Grow(1));
    batch.number = {"", "client", sequence, sequence};
    batch.repeatable = &batch;
    return Start(batch).Seen();
  };
  send(1);
  heap_.Allocate(100 << 20);
  EXPECT_EQ(send(2), "RESOURCE_EXHAUSTED;");
  heap_.in_use = 0;
  Pass(1s);
  EXPECT_EQ(send(2), "again RESOURCE_EXHAUSTED;");
}

TEST_F(DispatcherTest, LargeReadsAreRefusedUntilEarlierRepliesAreTaken) {
  const LookProbe large{{}, limits_.client_memory()};
  ProbeRequest& untaken = Start(Make(large));
  EXPECT_EQ(Start(Make(large, LookProbe{{}, 1000})).Seen(), "RESOURCE_EXHAUSTED;seen;");
  untaken.reply_memory.Clear();
  EXPECT_EQ(Start(Make(large)).Seen(), "seen;");
}

TEST_F(DispatcherTest, ARepeatWhoseWaitEndsGetsWhatItsTwinTook) {
  ProbeRequest& first = Wait();
  ProbeRequest& twin = Wait(1s);
  first.repeatable = &first;
  twin.repeatable = &twin;
  Give("a");
  Pass(1s);
  EXPECT_EQ(first.Seen(), "a;");
  EXPECT_EQ(twin.Seen(), "again a;");
}

TEST_F(DispatcherTest, DrainingEndsWaitsAndRefusesNewRequests) {
  ProbeRequest& waiter = Wait();
  dispatcher_.Drain();
  EXPECT_EQ(Give("a").Seen(), "UNAVAILABLE");
  EXPECT_EQ(waiter.Seen(), "UNAVAILABLE");
}

}  // namespace
}  // namespace rung::service
