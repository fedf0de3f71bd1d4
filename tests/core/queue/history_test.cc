// What a task remembers, and finding tasks by it.
#include <map>
#include <string>

#include "core/queue/tasks/queue.h"
#include "tests/core/queue/queue_fixture.h"

namespace rung {
namespace {

using testing::FieldsAre;
using testing::Pair;

class HistoryTest : public QueueTest {
 protected:
  Delivery PopAs(std::string_view worker) { return Do(PopDue{{"q"}, 1, {}, worker}).at(0); }
  void FailAs(std::string_view worker, std::string_view error) {
    Do(NackTasks{Tokens(PopAs(worker)), error, 0s});
  }
  std::map<std::string, std::string> HeadersOf(const ScheduleTask& command) {
    const std::string id = Put(command).id;
    Restart();
    std::map<std::string, std::string> headers;
    Get(id).options.headers.ForEach(
        [&](auto header) { headers.emplace(header.name, header.value); });
    return headers;
  }
};

TEST_F(HistoryTest, TheFirstErrorOutlivesNineMore) {
  Add("a");
  FailAs("first worker", "403 expired key");
  Advance(1s);
  for (int i = 0; i < 9; ++i) FailAs("second worker", "circuit open");
  Restart();
  const auto later = [&](int n) { return FieldsAre(n, wall(), "circuit open", "second worker"); };
  EXPECT_THAT(Get("a").failures,
              ElementsAre(FieldsAre(1, kTestStart.wall, "403 expired key", "first worker"),
                          later(7), later(8), later(9), later(10)));
}

TEST_F(HistoryTest, ALeaseThatRunsOutNamesItsWorkerEvenAfterARestart) {
  Add("a");
  PopAs("a worker on some host");
  Restart();
  EXPECT_EQ(Get("a").worker, "a worker on some host");
  Advance(30s);
  EXPECT_THAT(Get("a").failures,
              ElementsAre(FieldsAre(1, wall(), "the lease ran out", "a worker on some host")));
  EXPECT_EQ(Pop().task.worker, "");
}

TEST_F(HistoryTest, ADoneTaskKeepsItsTimesAndAttempts) {
  Configure({.dedupe_window = 1h});
  Put({.id = "a", .payload = "secret", .group = "mia", .headers = {{"key", "secret"}}});
  FailAs("w", "oops");
  Advance(1min);
  Ack(Pop());
  Restart();
  const Task task = Get("a");
  EXPECT_EQ(task.created, kTestStart.wall);
  EXPECT_EQ(task.finished, wall());
  EXPECT_EQ(task.attempts, 2);
  EXPECT_EQ(task.last_error(), "oops");
  EXPECT_EQ(task.payload, "");
  EXPECT_EQ(task.options, TaskOptions{.group = "mia"});
}

TEST_F(HistoryTest, ASeriesKeepsItsCreationAndShowsItsNextRuns) {
  Declare(Repeat(1h));
  FailAs("w", "oops");
  Advance(1s);
  Ack(Pop());
  Advance(150min);
  const Task task = Get("reset");
  const WallTime start = kTestStart.wall;
  EXPECT_EQ(task.created, start);
  EXPECT_THAT(task.failures, IsEmpty());
  EXPECT_THAT(task.next_times,
              ElementsAre(start + 1h, start + 3h, start + 4h, start + 5h, start + 6h));
}

TEST_F(HistoryTest, OnAFullServerFailuresAndNamesTakeNoMoreRoom) {
  Configure({.max_attempts = 100});
  Add("a");
  FailAs("w", "the first");
  FailAs("w", "the second error");
  SetMemoryRoom(0);
  const Queue& queue = *keyspace().Find<Queue>("q").value();
  const size_t before = queue.bytes();
  for (int i = 0; i < 10; ++i) FailAs(std::string(200, 'w'), std::string(1'000, 'x'));
  EXPECT_LE(queue.bytes(), before);
  EXPECT_EQ(Get("a").failures.front().error, "the first");
  EXPECT_EQ(Get("a").failures.back().attempt, 12);
}

TEST_F(HistoryTest, TheCallsTraceIsAddedOnlyIfItIsWellFormedAndAbsent) {
  const std::string trace = "00-" + std::string(32, 'a') + "-" + std::string(16, '1') + "-01";
  EXPECT_THAT(HeadersOf({.headers = {{"z", ""}}, .traceparent = trace}),
              ElementsAre(Pair("traceparent", trace), Pair("z", "")));
  EXPECT_THAT(HeadersOf({.headers = {{"traceparent", "mine"}}, .traceparent = trace}),
              ElementsAre(Pair("traceparent", "mine")));
  EXPECT_THAT(HeadersOf({.traceparent = "\xff"}), IsEmpty());
}

TEST_F(HistoryTest, AReplacementThatWaitsKeepsItsOptions) {
  Add("a");
  const Delivery& delivery = Pop();
  Put({.id = "a", .on_conflict = OnConflict::kReplace, .priority = 2, .group = "g"});
  Restart();
  Ack(delivery);
  EXPECT_EQ(Get("a").options, (TaskOptions{2, "g"}));
}

class SearchTest : public QueueTest {
 protected:
  void AddHay(int count) {
    for (int i = 0; i < count; ++i) Put({.payload = "hay", .priority = 1 + i % 5});
  }

  // Counts the slices too.
  template <Command C>
  typename C::Result ToTheEnd(C command) {
    for (slices_ = 1;; ++slices_) {
      typename C::Result result = Do(command);
      if (!command.Continue(result)) return result;
    }
  }

  std::vector<std::string> Found(TaskFilter filter, TaskState state = TaskState::kPending) {
    std::vector<std::string> ids;
    for (const Task& task : ToTheEnd(ListTasks{"q", state, 0, "", filter}).tasks) {
      ids.push_back(task.id);
    }
    return ids;
  }

  int slices_ = 0;
};

TEST_F(SearchTest, ATaskMustMatchEveryFilter) {
  Put({.id = "mail/1", .payload = "to mia", .priority = 5, .group = "eu"});
  Put({.id = "mail/2", .payload = "to zoe", .priority = 1, .group = "us"});
  Put({.id = "push/1", .payload = std::string_view("\0to mia", 7), .group = "us"});
  Do(NackTasks{Tokens(Pop()), "403", 0s});
  Do(NackTasks{Tokens(Pop()), "500", 0s});
  EXPECT_THAT(Found({}), ElementsAre("mail/1", "mail/2", "push/1"));
  EXPECT_THAT(Found({.id_prefix = "mail/"}), ElementsAre("mail/1", "mail/2"));
  EXPECT_THAT(Found({.contains = "mia"}), ElementsAre("mail/1", "push/1"));
  EXPECT_THAT(Found({.contains = "403"}), ElementsAre("mail/2"));
  EXPECT_THAT(Found({.group = "us", .contains = "mia"}), ElementsAre("push/1"));
  EXPECT_THAT(Found({.group = "u"}), IsEmpty());
}

TEST_F(SearchTest, ASearchFillsItsPageInSlices) {
  for (const char* id : {"a", "b", "c"}) {
    AddHay(1'000);
    Add(id, 0s, "needle");
  }
  EXPECT_THAT(Found({.contains = "needle"}), ElementsAre("a", "b", "c"));
  EXPECT_EQ(slices_, 4);
}

TEST_F(SearchTest, LargePayloadsShortenASlice) {
  for (int i = 0; i < 3; ++i) Add("", 0s, std::string(kMaxPayloadBytes, 'x'));
  EXPECT_THAT(Found({.contains = "needle"}), IsEmpty());
  EXPECT_EQ(slices_, 3);
}

TEST_F(SearchTest, InABatchItStopsAfterOneSliceWithATokenForItsFilterOnly) {
  AddHay(1'500);
  Add("a", 0s, "needle");
  ListTasks search{.queue = "q", .filter = {.contains = "needle"}, .in_batch = true};
  const ListTasks::Result first = ToTheEnd(search);
  EXPECT_THAT(first.tasks, IsEmpty());
  search.page_token = first.next_page_token;
  EXPECT_EQ(ToTheEnd(search).tasks.size(), 1);
  search.filter.contains = "hay";
  EXPECT_THAT(Try(search), Fails(Code::kInvalidArgument, "page_token"));
}

TEST_F(SearchTest, RedriveAndPurgeTakeTheSameFilters) {
  for (const char* error : {"403", "500", "500"}) {
    Put({.group = error});
    Do(NackTasks{Tokens(Pop()), error, {}, /*give_up=*/true});
  }
  AddHay(1'500);
  EXPECT_EQ(ToTheEnd(RedriveTasks{"q", {}, {.contains = "403"}}).count, 1);
  EXPECT_EQ(ToTheEnd(PurgeTasks{"q", TaskState::kPending, {.group = "403"}}).count, 1);
  EXPECT_EQ(Summary().pending, 1'500);
  EXPECT_EQ(Summary().dead, 2);
  EXPECT_THAT(Try(RedriveTasks{"q", {"a"}, {.group = "g"}}), Fails(Code::kInvalidArgument, "both"));
}

TEST_F(SearchTest, CancellingFollowsTasksThatChangeStateAndSparesNewOnes) {
  Configure({.dedupe_window = 1h});
  for (int i = 0; i < 2'001; ++i) Put({.group = "mia"});
  Ack(Pop());
  Put({.delay = 1h, .group = "zoe"});
  CancelTasks cancel{"q", {.group = "mia"}};
  ASSERT_TRUE(cancel.Continue(Do(cancel)));
  Advance(1s);
  PopIds();
  for (int i = 0; i < 20; ++i) Put({.group = "mia"});
  EXPECT_EQ(ToTheEnd(cancel).count, 2'000);
  EXPECT_EQ(Summary().pending, 21);
  EXPECT_EQ(Summary().done, 1);
  EXPECT_THAT(Try(CancelTasks{"q"}), Fails(Code::kInvalidArgument, "set id_prefix"));
}

}  // namespace
}  // namespace rung
