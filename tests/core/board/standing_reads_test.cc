// What a score would get, whom it passed, and when it was reached.
#include "core/board/ladder/sequence.h"
#include "core/sorted_set/commands.h"
#include "tests/core/board/season_fixture.h"

namespace rung {
namespace {

class StandingReadsTest : public SeasonTest {
 protected:
  std::vector<std::string> PassedBy(std::string_view member, double score, int limit = 10) {
    return Names(
        {Do(AddScore{.board = "b", .member = member, .score = score, .passed_limit = limit})
             .passed});
  }
  std::optional<WallTime> TimeOf(std::string_view member) {
    return Do(RankMember{.board = "b", .member = member, .options = {.with_times = true}})
        .entry.update_time;
  }
};

TEST_F(StandingReadsTest, ANewcomerGoesAfterItsTiesOnlyWithOrdinalRanks) {
  for (const auto& [style, rank, percentile] : {std::tuple{RankStyle::kOrdinal, 5, 20.0},
                                                {RankStyle::kCompetition, 3, 60.0},
                                                {RankStyle::kDense, 2, 60.0}}) {
    Create({.rank_style = style});
    Do(AddScores{{{"b", "a", 9}, {"b", "b", 9}, {"b", "c", 5}, {"b", "d", 5}}});
    const RankOfScore::Result result = Do(RankOfScore{"b", 5});
    EXPECT_EQ(std::tie(result.rank, result.total, result.percentile),
              std::tuple(rank, 4U, percentile));
    Do(DeleteBoard{"b"});
  }
  EXPECT_EQ(Do(RankOfScore{"b", 5}).rank, 1);
}

TEST_F(StandingReadsTest, EachCountRunsFromItsEdgeUpToTheNext) {
  Fill(10);
  const double edges[] = {3, 4, 10};
  EXPECT_THAT(Do(Histogram{"b", edges}).counts, ElementsAre(2, 1, 6, 1));
  const double unordered[] = {3, 3};
  ExpectRefused(Histogram{"b", unordered}, StatusCode::kInvalidArgument, "edges[1]");
}

TEST_F(StandingReadsTest, NobodyPassesItselfOrOneWhoWasBehindAlready) {
  Fill(5);
  EXPECT_THAT(PassedBy("p3", 4.5), ElementsAre("p1", "p2"));
  EXPECT_THAT(PassedBy("p3", 4.6), IsEmpty());
  EXPECT_THAT(PassedBy("p4", 4), ElementsAre("p2"));
  EXPECT_THAT(PassedBy("new", 9, 2), ElementsAre("p0", "p3"));
  Do(SetHidden{"b", "p2", true});
  EXPECT_THAT(PassedBy("p2", 99), IsEmpty());
}

TEST_F(StandingReadsTest, MembersPassedNeverOverfillTheReply) {
  for (char c = 'a'; c < 'u'; ++c) Submit(std::string(kMaxMemberBytes, c), 0);
  AddScores many;
  for (const auto* member : {"p", "q", "r", "s"}) {
    many.scores.push_back({.board = "b", .member = member, .score = 1, .passed_limit = 100});
  }
  const AddScores::Result results = Do(many);
  EXPECT_EQ(results[0].passed.size(), 20);
  EXPECT_LE(ReplySize(results), kReplyBudgetBytes);
}

TEST_F(StandingReadsTest, ASortedSetAnswersTheseToo) {
  for (const auto* member : {"a", "b", "c"}) Do(SortedSetIncrement{"b", member, 5});
  EXPECT_EQ(Do(RankOfScore{"b", 5}).rank, 4);
  EXPECT_THAT(PassedBy("a", 6), ElementsAre("c", "b"));
  const double edges[] = {6};
  EXPECT_THAT(Do(Histogram{"b", edges}).counts, ElementsAre(2, 1));
  EXPECT_EQ(TimeOf("a"), std::nullopt);
  const EntryPage last = Do(TopN{.board = "b", .start_rank = 3});
  EXPECT_THAT(Names(Do(TopN{"b", 1, last.previous_page_token})), ElementsAre("c"));
}

TEST_F(StandingReadsTest, AnEntryKnowsWhenItsScoreLastChangedEvenIfTheClockStepsBack) {
  Submit("mia", 5);
  Advance(hours(2));
  Submit("mia", 5);
  Submit("zoe", 5);
  SetNow({kTestStart.wall + hours(1), keyspace().now().steady});
  Restart();
  Submit("ana", 5);
  EXPECT_THAT(Top(), ElementsAre("mia", "zoe", "ana"));
  EXPECT_EQ(TimeOf("mia"), kTestStart.wall);
  EXPECT_EQ(TimeOf("zoe"), kTestStart.wall + hours(2));
  EXPECT_EQ(TimeOf("ana"), kTestStart.wall + hours(1));
  EXPECT_EQ(EntryOf("ana").update_time, std::nullopt);
}

TEST(SequenceTest, RisesWhateverTheClockDoesAndGivesNoTimeForFormatOne) {
  uint64_t last = 250'000'000;
  EXPECT_EQ(UpdateTimeOf(last), std::nullopt);
  for (int i = 0; i < 1000; ++i) {
    for (const WallTime now :
         {WallTime::max(), WallTime::max(), kTestStart.wall, WallTime::min()}) {
      const uint64_t next = NextTieSequence(last, now);
      ASSERT_GT(next, std::exchange(last, next));
    }
  }
}

TEST_F(StandingReadsTest, ACorrectionReachesAClosedSeason) {
  Create(Daily());
  Fill(2);
  Advance(days(1));
  EXPECT_EQ(Do(CorrectScore{{.board = "b", .member = "p0", .season = "previous"}}).previous_rank,
            1);
  EXPECT_THAT(ScoresIn(View::kMembers, "previous"), ElementsAre("p1 1", "p0 0"));
  ExpectRefused(CorrectScore{ScoreIn("1999-01-01", "p0")}, StatusCode::kNotFound, "no such season");
}

}  // namespace
}  // namespace rung
