#include "core/keys/commands.h"
#include "core/queue/tasks/queue.h"
#include "core/set/set.h"
#include "tests/core/board/season_fixture.h"

namespace rung {
namespace {

BoardSettings ByHand(std::string close_queue) {
  return {.seasons = SeasonSettings{.keep = 1, .close_queue = std::move(close_queue)}};
}

TEST_F(SeasonTest, ASeasonStaysUntilItsTaskIsFinishedOrCancelled) {
  Create(ByHand("closes"));
  Submit("mia", 1);
  for (int i = 0; i < 4; ++i) Do(CloseSeason{"b"});
  const std::vector<Delivery> tasks = Do(PopDue{.queues = {"closes"}, .max_tasks = 4});
  Queue& queue = *keyspace().Find<Queue>("closes").value();
  queue.Fail(queue.Find(tasks[0].task.id).value(), {.give_up = true});
  Do(AckTasks{{{LeaseToken::Parse("token", tasks[1].token).value()}}});
  Do(CancelTask{"closes", tasks[3].task.id});

  ASSERT_TRUE(Update(ByHand("")).ok());
  Restart();
  Do(CloseSeason{"b"});
  EXPECT_THAT(SeasonIds(), ElementsAre("6", "5", "3", "1"));
  EXPECT_THAT(Top("1"), ElementsAre("mia"));

  Do(CancelTask{"closes", tasks[0].task.id});
  Restart();
  Do(CloseSeason{"b"});
  EXPECT_THAT(SeasonIds(), ElementsAre("7", "6", "3"));
}

TEST_F(SeasonTest, ABoardThatIsMadeAgainAvoidsTheIdsOfUnfinishedTasks) {
  for (const BoardSettings& settings : {ByHand("closes"), Daily()}) {
    Create(settings);
    const std::string id = Do(CloseSeason{"b"}).closed.id;
    Do(DeleteBoard{"b"});
    Restart();

    BoardSettings without_queue = settings;
    without_queue.seasons->close_queue.clear();
    Create(without_queue);
    EXPECT_EQ(Do(CloseSeason{"b"}).closed.id, id + ".1");
    ExpectRefused(TopN{.board = "b", .season = id}, StatusCode::kNotFound, "no such season");

    Do(DeleteBoard{"b"});
    TakeTasks();
    EXPECT_EQ(Do(CreateBoard{"b", settings}).board.season->id, id);
    Do(DeleteBoard{"b"});
  }
}

TEST_F(SeasonTest, ARenamedBoardGivesUpTheIdsOfAnotherBoardsTasks) {
  Create(ByHand("closes"));
  Submit("mia", 1);
  Do(CloseSeason{"b"});
  Do(CreateBoard{"other", ByHand("")});
  Do(AddScore{"other", "zoe"});
  Do(CloseSeason{"other"});

  Do(RenameKey{"b", "aside"});
  Do(RenameKey{"other", "b"});
  ExpectRefused(TopN{.board = "b", .season = "1"}, StatusCode::kNotFound, "no such season");
  EXPECT_THAT(Top("1.1"), ElementsAre("zoe"));

  Do(DeleteBoard{"b"});
  Do(RenameKey{"aside", "b"});
  EXPECT_THAT(Top("1"), ElementsAre("mia"));
}

TEST_F(SeasonTest, ATaskFollowsItsBoardToItsNewName) {
  Create(ByHand("closes"));
  Do(CloseSeason{"b"});
  Do(RenameKey{"b", "archive"});
  EXPECT_THAT(TakeTasks(), ElementsAre(R"({"board": "archive", "season": "1"})"));
}

TEST_F(SeasonTest, RecordsOfFinishedTasksDoNotPileUp) {
  Create(ByHand("closes"));
  for (int i = 0; i < 100; ++i) {
    Do(CloseSeason{"b"});
    TakeTasks();
  }
  EXPECT_EQ(keyspace().close_tasks().rows().size(), 1);
}

TEST_F(SeasonTest, TheTaskWaitsWhileItsQueuesNameIsTaken) {
  Create(Daily());
  std::vector<std::string> warned;
  keyspace().OnWarning([&](std::string_view, std::string_view key) { warned.emplace_back(key); });
  keyspace().Create<Set>("closes").Insert("in the way");
  keyspace().Settle();
  Advance(days(1));
  EXPECT_EQ(StateOf("previous"), SeasonState::kClosing);
  ExpectRefused(ScoreIn("previous", "mia"), StatusCode::kFailedPrecondition, "no more");
  Advance(minutes(1));
  EXPECT_THAT(warned, ElementsAre("b"));
  EXPECT_EQ(keyspace().census().blocked_boards, 1);

  keyspace().Drop(*keyspace().FindAny("closes"));
  keyspace().Settle();
  Advance(minutes(1));
  EXPECT_EQ(TakeTasks().size(), 1);
  EXPECT_EQ(keyspace().census().blocked_boards, 0);
}

TEST_F(SeasonTest, ABoardRenamedToItsOwnQueueWaitsToo) {
  Create(Daily());
  keyspace().Rename(*keyspace().FindAny("b"), "closes");
  keyspace().Settle();
  Advance(days(1));
  EXPECT_EQ(Do(TopN{.board = "closes", .season = "previous"}).season->state, SeasonState::kClosing);
}

TEST_F(SeasonTest, TheTasksPayloadIsJsonWhateverTheBoardIsCalled) {
  Do(CreateBoard{"a \"b\"\\\né", Daily()});
  Advance(days(1));
  EXPECT_THAT(TakeTasks(), ElementsAre(R"({"board": "a \"b\"\\\u000aé", "season": "2025-01-01"})"));
}

}  // namespace
}  // namespace rung
