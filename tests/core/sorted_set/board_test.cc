// The sorted-set and key commands, where a board or a queue has the name.
#include <cmath>

#include "core/board/management/board_commands.h"
#include "core/board/moderation/moderation_commands.h"
#include "core/board/scores/read_commands.h"
#include "core/board/scores/score_commands.h"
#include "core/queue/tasks/task_commands.h"
#include "tests/core/sorted_set/fixture.h"

namespace rung {
namespace {

using absl::StatusCode;
using testing::ElementsAre;

RUNG_IN_BOTH_ENCODINGS(OnBoardTest);

TEST_P(OnBoardTest, TiesComeInTheBoardsOrderInItsOwnDirectionOnEveryPage) {
  for (const Order order : {Order::kDescending, Order::kAscending}) {
    Do(CreateBoard{"b", {.columns = {.score = order}}});
    Zadd("b", {{"m", 5}, {"z", 5}, {"a", 5}, {"k", 5}});
    Zadd("b", {{"m", 5}});
    const bool best_first = order == Order::kDescending;
    for (const bool reverse : {false, true}) {
      Names listed;
      std::string token;
      do {
        const MemberPage page = Do(SortedSetRange{.key = "b",
                                                  .range = ByScore{{5}, {5}},
                                                  .reverse = reverse,
                                                  .page_size = 1,
                                                  .page_token = token});
        listed.emplace_back(page.members.front().member);
        token = page.next_page_token;
      } while (!token.empty());
      EXPECT_EQ(listed,
                (reverse == best_first ? Names{"m", "z", "a", "k"} : Names{"k", "a", "z", "m"}));
    }
    EXPECT_EQ(Do(SortedSetRank{"b", "z", best_first}).value().rank, 1);
    Do(DeleteKeys{{"b"}});
  }
}

TEST_P(OnBoardTest, OneScoreThatTheBoardRefusesStopsTheWholeAdd) {
  Do(CreateBoard{"b", {.min_score = 0, .max_score = 0.3}});
  EXPECT_THAT(Try(SortedSetAdd{"b", {{"mia", 0.1}, {"zoe", 1}}}),
              Fails(StatusCode::kOutOfRange, "from 0 to 0.3"));
  EXPECT_THAT(Try(SortedSetAdd{"b", {{"mia", 0.1}, {"", 0}}}),
              Fails(StatusCode::kInvalidArgument, "empty"));
  EXPECT_THAT(Try(SortedSetAdd{"b", {{"mia", HUGE_VAL}}}),
              Fails(StatusCode::kOutOfRange, "infinite"));
  EXPECT_THAT(Try(SortedSetIncrement{"b", "\xff", 0}),
              Fails(StatusCode::kInvalidArgument, "UTF-8"));
  EXPECT_EQ(ScoresOf("b"), Scores{});
  Do(SortedSetIncrement{"b", "mia", 0.1});
  EXPECT_EQ(Do(SortedSetIncrement{"b", "mia", 0.2}), 0.3);
  EXPECT_THAT(Try(SortedSetIncrement{"b", "mia", 0.1}),
              Fails(StatusCode::kOutOfRange, "would be 0.4"));
}

TEST_P(OnBoardTest, AHiddenMemberTakesWritesAndShowsInNoRead) {
  Do(AddScore{"b", "mia", 1});
  Do(SetHidden{"b", "cheat", true});
  Zadd("b", {{"cheat", 100}});
  EXPECT_EQ(Do(SortedSetIncrement{"b", "cheat", 5}), 105);
  EXPECT_EQ(Zadd("b", {{"cheat", 7}}, {.if_absent = true}).added, 0);

  EXPECT_EQ(ScoresOf("b"), (Scores{{"mia", 1}}));
  EXPECT_EQ(Do(CountMembers<SortedSet>{"b"}), 1);
  EXPECT_EQ(Do(FindMembers<SortedSet>{"b", {"cheat"}}).front(), std::nullopt);
  EXPECT_FALSE(Do(SortedSetRank{"b", "cheat"}).has_value());
  EXPECT_THAT(NamesIn(Do(ScanMembers<SortedSet>{"b"}).members), ElementsAre("mia"));
  EXPECT_THAT(NamesIn(Do(PickMembers<SortedSet>{"b", 5})), ElementsAre("mia"));

  EXPECT_EQ(Do(RemoveMembers<SortedSet>{"b", {"cheat"}}), 1);
  Zadd("b", {{"cheat", 200}});
  EXPECT_EQ(ScoresOf("b"), (Scores{{"mia", 1}}));
}

TEST_P(OnBoardTest, AnIncrementKeepsTiebreakersAndMetadataAndAnAddCannotGiveThem) {
  Do(CreateBoard{"b", {.columns = {.tiebreakers = {Order::kAscending}}}});
  const int64_t seconds[] = {42};
  Do(AddScore{
      .board = "b", .member = "mia", .score = 1, .tiebreakers = seconds, .metadata = "run"});
  EXPECT_EQ(Do(SortedSetIncrement{"b", "mia", 2}), 3);
  const BoardEntry entry = Do(RankMember{"b", "mia"}).entry;
  EXPECT_THAT(entry.tiebreakers, ElementsAre(42));
  EXPECT_EQ(entry.metadata, "run");
  EXPECT_THAT(Try(SortedSetAdd{"b", {{"mia", 9}}}),
              Fails(StatusCode::kInvalidArgument, "tiebreakers"));
}

TEST_P(OnBoardTest, RemovingEveryRankLeavesTheBoardAndItsOtherSeasons) {
  Do(CreateBoard{"b", {.rank_style = RankStyle::kDense, .seasons = SeasonSettings{}}});
  ZaddNumbered("b", 2);
  Do(CloseSeason{"b"});
  ZaddNumbered("b", 5);
  EXPECT_EQ(Do(SortedSetRemoveRange{"b", ByRank{0, -3}}), 3);
  EXPECT_EQ(ScoresOf("b"), (Scores{{"m3", 3}, {"m4", 4}}));
  EXPECT_EQ(Do(SortedSetRemoveRange{"b", ByRank{}}), 2);
  EXPECT_EQ(Do(TopN{.board = "b", .n = 10, .season = "previous"}).entries.size(), 2);
}

TEST_P(OnBoardTest, ARangeDoesNotGoOnIntoTheNextSeason) {
  Do(CreateBoard{"b", {.seasons = SeasonSettings{}}});
  ZaddNumbered("b", 3);
  const std::string token = Do(SortedSetRange{.key = "b", .page_size = 1}).next_page_token;
  Do(CloseSeason{"b"});
  EXPECT_THAT(Try(SortedSetRange{.key = "b", .page_size = 1, .page_token = token}),
              Fails(StatusCode::kInvalidArgument, "began a season"));
}

TEST_P(OnBoardTest, PopsAndRangesByNameAreRefused) {
  Do(AddScore{"b", "mia", 1});
  EXPECT_THAT(Try(SortedSetPop{{"b"}}), Fails(StatusCode::kFailedPrecondition, "is a board"));
  EXPECT_THAT(Try(SortedSetRemoveRange{"b", ByMember{}}),
              Fails(StatusCode::kFailedPrecondition, "is a board"));
}

TEST_P(OnBoardTest, NoStoredResultAndNoRenameReplacesABoardOrAQueue) {
  Do(AddScore{"board", "mia", 1});
  Do(ScheduleTask{.queue = "queue"});
  Sadd("s", {"a"});
  Zadd("z", {{"a", 1}});
  const Rows before = RowsOf(keyspace());
  for (const std::string_view taken : {"board", "queue"}) {
    const auto refused = Fails(StatusCode::kFailedPrecondition, "is a " + std::string(taken));
    for (const bool empty : {false, true}) {
      const std::string_view set = empty ? "missing" : "s";
      EXPECT_THAT(Try(Combine<Set>{
                      .combination = Combination::kUnion, .keys = {set}, .destination = taken}),
                  refused);
      EXPECT_THAT(Try(Combine<SortedSet>{
                      .combination = Combination::kUnion, .keys = {set}, .destination = taken}),
                  refused);
      EXPECT_THAT(Try(SortedSetRange{.key = empty ? "missing" : "z", .destination = taken}),
                  refused);
    }
    EXPECT_THAT(Try(RenameKey{"s", taken}), refused);
    EXPECT_THAT(Try(RenameKey{"z", taken}), refused);
    EXPECT_FALSE(Do(RenameKey{.key = "z", .destination = taken, .replace = false}));
  }
  EXPECT_THAT(Try(RenameKey{"board", "queue"}),
              Fails(StatusCode::kFailedPrecondition, "is a queue"));
  EXPECT_TRUE(RowsOf(keyspace()) == before);

  Do(AddScore{"next", "zoe", 2});
  EXPECT_TRUE(Do(RenameKey{"next", "board"}));
  EXPECT_EQ(ScoresOf("board"), (Scores{{"zoe", 2}}));
}

}  // namespace
}  // namespace rung
