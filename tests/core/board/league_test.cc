#include "core/keys/commands.h"
#include "core/set/set.h"
#include "core/sorted_set/commands.h"
#include "tests/core/board/season_fixture.h"

namespace rung {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::Not;

class LeagueTest : public SeasonTest {
 protected:
  // Three tiers, each of which moves 7 of 30 up and 5 down.
  static BoardSettings League() {
    BoardSettings settings = Daily();
    settings.league = {.tiers = {{"bronze", 7, 5}, {"silver", 7, 5}, {"gold", 7, 5}}};
    return settings;
  }
  static BoardSettings Pairs() {
    BoardSettings settings = Daily();
    settings.league = {.cohort_size = 2, .tiers = {{"", 1, 1}, {"", 1, 1}, {"", 1, 1}}};
    return settings;
  }
  static std::string Player(int i) { return absl::StrFormat("p%d", i); }

  void FillTier(int tier, int members) {
    for (int i = 0; i < members; ++i) Do(SetTier{"b", Player(i), tier});
    Fill(members);
  }
  int TierOf(std::string_view member) { return Do(GetCohort{"b", member}).tier; }
  // A letter for each entry: up, stay or down.
  std::string Zones(std::string_view member, std::string_view season = "") {
    std::string zones;
    for (const BoardEntry& entry : Do(GetCohort{"b", member, season}).entries) {
      zones += "U-D"[static_cast<int>(entry.zone.value())];
    }
    return zones;
  }
  // Without running the timer, which settles all but the first few cohorts.
  void JustAfterMidnight() {
    const Duration span = days(1) + std::chrono::milliseconds(1);
    keyspace().set_now({keyspace().now().wall + span, keyspace().now().steady + span});
  }
  std::vector<std::string> AllTasks() {
    std::vector<std::string> all;
    for (auto some = TakeTasks(); !some.empty(); some = TakeTasks()) {
      all.insert(all.end(), some.begin(), some.end());
    }
    return all;
  }
};

TEST_F(LeagueTest, AShortCohortPromotesItsShareRoundedUpAndDemotesItRoundedDown) {
  Create(League());
  FillTier(2, 34);
  EXPECT_EQ(Zones("p0"), "UUUUUUU------------------DDDDD");
  EXPECT_EQ(Zones("p33"), "U---");
  Advance(days(1));
  EXPECT_THAT(
      (std::vector{TierOf("p6"), TierOf("p7"), TierOf("p25"), TierOf("p30"), TierOf("p33")}),
      ElementsAre(3, 2, 1, 3, 2));
}

TEST_F(LeagueTest, ALoneMemberBelowThePromotionScoreStays) {
  BoardSettings settings = League();
  settings.league->min_promotion_score = 1;
  Create(settings);
  Submit("mia", 0);
  Advance(days(1));
  EXPECT_EQ(TierOf("mia"), 1);
  Submit("mia", 1);
  Advance(days(1));
  EXPECT_EQ(TierOf("mia"), 2);
}

TEST_F(LeagueTest, OfTwoWhoTieAtTheLineTheFirstToGetThereGoesUp) {
  for (const RankStyle style : {RankStyle::kOrdinal, RankStyle::kCompetition, RankStyle::kDense}) {
    BoardSettings settings = Pairs();
    settings.rank_style = style;
    Create(settings);
    Submit("ana", 1);
    Submit("zoe", 5);
    Submit("ana", 5);
    EXPECT_THAT(Scores(Do(GetCohort{"b", "ana"}).entries), ElementsAre("zoe 5", "ana 5"));
    EXPECT_EQ(Zones("ana"), "U-");
    Do(CloseSeason{"b"});
    EXPECT_THAT((std::vector{TierOf("zoe"), TierOf("ana")}), ElementsAre(2, 1));
    Do(DeleteBoard{"b"});
  }
}

TEST_F(LeagueTest, TheTopTierPromotesNobodyAndTheLowestDemotesNobody) {
  Create(Pairs());
  FillTier(3, 2);
  Submit("mia", 2);
  Submit("zoe", 1);
  EXPECT_EQ(Zones("p0"), "-D");
  EXPECT_EQ(Zones("mia"), "U-");
}

TEST_F(LeagueTest, CohortsAreSharedOnlyWithinATierAndPool) {
  Create(League());
  for (const auto& [member, pool] :
       {std::pair{"mia", "eu"}, {"kai", "us"}, {"zoe", "eu"}, {"kai", "eu"}}) {
    Do(AddScore{.board = "b", .member = member, .score = 1, .pool = pool});
  }
  EXPECT_THAT(Scores(Do(GetCohort{"b", "mia"}).entries), ElementsAre("mia 1", "zoe 1"));
  EXPECT_EQ(Do(GetCohort{"b", "kai"}).pool, "us");

  EXPECT_EQ(Do(SetTier{"b", "zoe", 2}), 1);
  const GetCohort::Result moved = Do(GetCohort{"b", "zoe"});
  EXPECT_THAT(Scores(moved.entries), ElementsAre("zoe 1"));
  EXPECT_EQ(moved.tier_name + moved.pool, "silvereu");
  const GetCohort::Result stranger = Do(GetCohort{"b", "leo"});
  EXPECT_EQ(stranger.tier, 1);
  EXPECT_THAT(stranger.entries, IsEmpty());
}

TEST_F(LeagueTest, AScoreJustAfterTheEndIsSeatedInItsNewTierWhileOthersWait) {
  Create(Pairs());
  Fill(2000);
  JustAfterMidnight();
  Submit("p1998", 1);
  Submit("p1999", 1);
  EXPECT_EQ(StateOf("previous"), SeasonState::kClosing);
  EXPECT_LT(Do(DescribeKey{"closes"})->size, 200);
  EXPECT_THAT((std::vector{TierOf("p1998"), TierOf("p1999")}), ElementsAre(2, 1));
  ExpectRefused(ScoreIn("previous", "p1999"), StatusCode::kFailedPrecondition, "no more scores");
  EXPECT_THAT(Update(League()),
              Fails(StatusCode::kFailedPrecondition, "while a season is closing"));

  Advance({});
  EXPECT_EQ(StateOf("previous"), SeasonState::kClosed);
  EXPECT_EQ(AllTasks().size(), 1000);
}

TEST_F(LeagueTest, NoCallDeletesALeagueThatHasScheduledOnlySomeOfItsTasks) {
  Create(Pairs());
  Fill(2000);
  Do(AddScore{"other", "mia", 1});
  JustAfterMidnight();
  EXPECT_EQ(StateOf("previous"), SeasonState::kClosing);
  const auto expect_refused = [&](const auto& command) {
    ExpectRefused(command, StatusCode::kFailedPrecondition, "still scheduling");
  };
  const std::vector<std::string_view> keys = {"other", "b"};
  expect_refused(DeleteBoard{"b"});
  expect_refused(DeleteKeys{keys});
  expect_refused(ExpireKey{"b", Duration::zero()});
  expect_refused(RenameKey{.key = "other", .destination = "b", .replace = true});

  Advance({});
  EXPECT_EQ(Do(DeleteKeys{keys}), 2);
  EXPECT_EQ(AllTasks().size(), 1000);
}

TEST_F(LeagueTest, AnExpiryWaitsForTheTasksOfASeasonThatEndedByThen) {
  for (const Duration downtime : {Duration(days(1)), Duration(days(30))}) {
    Create(Pairs());
    Fill(2000);
    Do(ExpireKey{"b", days(1)});
    Restart(downtime);
    Advance({});
    Advance(minutes(1));
    EXPECT_EQ(AllTasks().size(), 1000);
    EXPECT_EQ(keyspace().FindAny("b"), nullptr);
  }
}

TEST_F(LeagueTest, AnExpiryWaitsWhileSettlementIsBlocked) {
  Create(Pairs());
  Fill(4);
  Do(ExpireKey{"b", days(1) + minutes(5)});
  UseUpTheOverdraft();
  Advance(days(1));
  Advance(minutes(10));
  SetMemoryRoom(SIZE_MAX);
  Advance(minutes(1));
  Advance(minutes(1));
  EXPECT_EQ(AllTasks().size(), 2);
  EXPECT_EQ(keyspace().FindAny("b"), nullptr);
}

TEST_F(LeagueTest, ALeagueThatExpiresInMidSeasonPaysNobody) {
  Create(Pairs());
  Fill(4);
  Do(ExpireKey{"b", minutes(5)});
  Restart(days(2));
  EXPECT_EQ(keyspace().FindAny("b"), nullptr);
  EXPECT_THAT(AllTasks(), IsEmpty());
}

TEST_F(LeagueTest, AnAbsentMemberDropsNoFurtherThanTheLimit) {
  for (const int limit : {0, 1, 2}) {
    BoardSettings settings = League();
    settings.league->max_idle_drop = limit;
    Create(settings);
    Do(SetTier{"b", "mia", 3});
    Submit("mia", 1);
    Advance(days(1));
    EXPECT_EQ(TierOf("mia"), 3);
    for (int missed = 0; missed < 5; ++missed) Advance(days(1));
    Submit("mia", 1);
    EXPECT_EQ(TierOf("mia"), 3 - limit);
    Do(DeleteBoard{"b"});
  }
}

TEST_F(LeagueTest, ALeaderWhoIsBannedBeforeTheCloseIsNotPromoted) {
  Create(League());
  Fill(3);
  DoWhole(SetBan{"p0"});
  EXPECT_THAT(Scores(Do(GetCohort{"b", "p0"}).entries), ElementsAre("p1 2", "p2 1"));
  EXPECT_EQ(Do(GetCohort{.board = "b", .member = "p0", .as_member = true}).entries[0].zone,
            Zone::kPromote);
  Advance(days(1));
  EXPECT_THAT((std::vector{TierOf("p0"), TierOf("p1")}), ElementsAre(1, 2));
  EXPECT_THAT(
      TakeTasks(),
      ElementsAre(R"({"board": "b", "season": "2025-01-01", "cohort": 1, "tier": 1, )"
                  R"("standings": [{"member": "p1", "score": 2, "rank": 1, "next_tier": 2}, )"
                  R"({"member": "p2", "score": 1, "rank": 2, "next_tier": 1}]})"));
}

TEST_F(LeagueTest, ModerationAfterTheCloseChangesNoOutcomeEvenBeforeTheCohortsTurn) {
  Create(Pairs());
  Fill(2000);
  JustAfterMidnight();
  DoWhole(SetBan{"p1998"});
  Do(RemoveScore{"b", "p1996", "previous"});
  Do(CorrectScore{{.board = "b", .member = "p1995", .score = 1e6, .season = "previous"}});
  Advance({});
  for (int i = 1994; i < 2000; ++i) EXPECT_EQ(TierOf(Player(i)), 2 - i % 2) << i;
  EXPECT_EQ(Zones("p1999", "previous"), "-");
  EXPECT_EQ(Zones("p1995", "previous"), "-U");
  const std::vector<std::string> tasks = AllTasks();
  EXPECT_EQ(tasks.size(), 1000);
  EXPECT_THAT(tasks, Contains(HasSubstr(R"("p1998", "score": 2, "rank": 1, "next_tier": 2)")));
}

TEST_F(LeagueTest, RestartsInMidSettlementLeaveOneTaskForEachCohortAndOneMoveForEachMember) {
  Create(Pairs());
  Fill(1200);
  JustAfterMidnight();
  int restarts = 0;
  for (; keyspace().RunTimer(); ++restarts) Restart();
  EXPECT_GT(restarts, 2);
  const std::vector<std::string> tasks = AllTasks();
  EXPECT_EQ(tasks.size(), 600);
  EXPECT_EQ(std::set(tasks.begin(), tasks.end()).size(), 600);
  for (int i = 0; i < 1200; ++i) ASSERT_EQ(TierOf(Player(i)), 2 - i % 2) << i;
}

TEST_F(LeagueTest, PlayGoesOnWhileTheQueueIsBlockedAndTheTasksFollow) {
  Create(Pairs());
  Fill(4);
  keyspace().Create<Set>("closes").Insert("in the way");
  keyspace().Settle();
  Advance(days(1));
  Fill(4);
  Advance(days(1));
  EXPECT_THAT((std::vector{TierOf("p0"), TierOf("p1"), TierOf("p2"), TierOf("p3")}),
              ElementsAre(3, 2, 1, 1));
  EXPECT_EQ(keyspace().census().blocked_boards, 1);

  keyspace().Drop(*keyspace().FindAny("closes"));
  keyspace().Settle();
  Advance(minutes(1));
  EXPECT_EQ(TakeTasks().size(), 4);
  EXPECT_THAT((std::vector{TierOf("p0"), TierOf("p1"), TierOf("p2"), TierOf("p3")}),
              ElementsAre(3, 2, 1, 1));
}

TEST_F(LeagueTest, SettlementWaitsWhileTheOverdraftIsUsedUp) {
  Create(Pairs());
  Fill(4);
  UseUpTheOverdraft();
  Advance(days(1));
  EXPECT_THAT(TakeTasks(), IsEmpty());
  EXPECT_EQ(TierOf("p0"), 2);
  SetMemoryRoom(SIZE_MAX);
  Advance(minutes(1));
  EXPECT_EQ(TakeTasks().size(), 2);
}

TEST_F(LeagueTest, ErasureLeavesNoSeatTierShareOrStanding) {
  BoardSettings settings = Pairs();
  settings.teams = true;
  settings.seasons->rolling = 2;
  Create(settings);
  for (int day = 0; day < 2; ++day) {
    Do(AddScore{.board = "b", .member = "mia", .score = 1, .team = "red"});
    Advance(days(1));
  }
  EXPECT_EQ(DoWhole(EraseMember{"mia"}).entries, 2);
  EXPECT_THAT(WholeSnapshot(keyspace()), Not(HasSubstr("mia")));
  EXPECT_EQ(TierOf("mia"), 1);
  EXPECT_THAT(ScoresIn(View::kRolling), IsEmpty());
  EXPECT_THAT(ScoresIn(View::kTeams, "previous"), IsEmpty());
}

TEST_F(LeagueTest, AnErasedMemberLeavesAGapInItsTasksEvenOnceTheirSeasonIsGone) {
  BoardSettings settings = League();
  settings.seasons->keep = 1;
  for (const auto* board : {"eu:b", "us:b"}) {
    Do(CreateBoard{board, settings});
    Do(AddScores{{{board, "a\"}", 4}, {board, "mi", 3}, {board, "mia", 2}, {board, "z", 1}}});
  }
  for (int day = 0; day < 3; ++day) Advance(days(1));
  for (const auto* member : {"a\"}", "mi", "z"}) DoWhole(EraseMember{member, "eu:"});
  EXPECT_THAT(TakeTasks(),
              testing::UnorderedElementsAre(
                  R"({"board": "eu:b", "season": "2025-01-01", "cohort": 1, "tier": 1, )"
                  R"("standings": [{"member": "mia", "score": 2, "rank": 3, "next_tier": 1}]})",
                  HasSubstr(R"({"member": "mi", "score": 3, "rank": 2, "next_tier": 1})")));
}

TEST_F(LeagueTest, ErasureInMidSettlementReachesTheTasksOfEveryLeague) {
  Create(Pairs());
  Fill(4000);
  for (int i = 0; i < 300; ++i) {
    BoardSettings settings = Pairs();
    settings.seasons->close_queue = absl::StrFormat("closes:%d", i);
    Do(CreateBoard{Player(i), settings});
    Do(AddScore{Player(i), "p3998", 1});
  }
  JustAfterMidnight();
  DoWhole(EraseMember{"p3998"});
  Advance({});
  EXPECT_THAT(WholeSnapshot(keyspace()), Not(HasSubstr("p3998")));
  EXPECT_THAT(
      AllTasks(),
      Contains(HasSubstr(R"([{"member": "p3999", "score": 1, "rank": 2, "next_tier": 1}])")));
}

TEST_F(LeagueTest, ErasureReachesTheTasksOfDeletedLeagues) {
  for (int i = 0; i < 300; ++i) {
    BoardSettings settings = Pairs();
    settings.seasons->close_queue = absl::StrFormat("closes:%d", i);
    Do(CreateBoard{"b", settings});
    Fill(i % 100 == 0 ? 4000 : 2);
    Submit("mia", 1);
    Advance(days(1));
    Do(DeleteBoard{"b"});
  }
  ASSERT_THAT(WholeSnapshot(keyspace()), HasSubstr("mia"));
  DoWhole(EraseMember{"mia"});
  EXPECT_THAT(WholeSnapshot(keyspace()), Not(HasSubstr("mia")));
}

TEST_F(LeagueTest, ErasureLeavesOtherPayloadsAlone) {
  const std::string payload = R"({"board": "b", "winner": {"member": "mia", "score": 1}})";
  Create(Pairs());
  Do(ScheduleTask{.queue = "closes", .payload = payload});
  DoWhole(EraseMember{"mia"});
  EXPECT_THAT(TakeTasks(), ElementsAre(payload));
}

TEST_F(LeagueTest, SortedSetWritesTakeAndGiveUpSeats) {
  Create(Pairs());
  Do(SortedSetIncrement{"b", "mia", 1});
  Do(SortedSetIncrement{"b", "zoe", 2});
  EXPECT_THAT(Scores(Do(GetCohort{"b", "mia"}).entries), ElementsAre("zoe 2", "mia 1"));
  Do(RemoveScore{"b", "zoe"});
  Do(SortedSetIncrement{"b", "kai", 3});
  EXPECT_THAT(Scores(Do(GetCohort{"b", "mia"}).entries), ElementsAre("kai 3", "mia 1"));
  ExpectRefused(SortedSetIncrement{"b", std::string(513, 'x'), 1}, StatusCode::kInvalidArgument,
                "league's member");
}

TEST_F(LeagueTest, AnEntryFromBeforeTheLeagueIsSeatedByItsNextScore) {
  Create(Daily());
  Submit("mia", 5);
  ExpectRefused(GetCohort{"b", "mia"}, StatusCode::kFailedPrecondition, "no league");
  ASSERT_TRUE(Update(League()).ok());
  Submit("zoe", 1);
  Submit("mia", 1);
  EXPECT_THAT(Scores(Do(GetCohort{"b", "mia"}).entries), ElementsAre("mia 5", "zoe 1"));
}

TEST_F(LeagueTest, SettingsThatCannotWorkTogetherAreRefusedWithTheReason) {
  const auto expect_refused = [&](const std::string& reason, auto change) {
    BoardSettings settings = League();
    change(settings);
    ExpectRefused(CreateBoard{"b", settings}, StatusCode::kInvalidArgument, reason);
  };
  expect_refused("needs seasons", [](BoardSettings& s) { s.seasons.reset(); });
  expect_refused("cannot have seasons.grace",
                 [](BoardSettings& s) { s.seasons->grace = hours(1); });
  expect_refused("from 2 to 200", [](BoardSettings& s) { s.league->cohort_size = 201; });
  expect_refused("fit the cohort_size", [](BoardSettings& s) { s.league->cohort_size = 11; });
  expect_refused("tiers is empty", [](BoardSettings& s) { s.league->tiers.clear(); });
  expect_refused("keep at least 11", [](BoardSettings& s) { s.seasons->rolling = 12; });

  Create(League());
  ExpectRefused(SetTier{"b", "mia", 4}, StatusCode::kInvalidArgument, "from 1 to 3");
  EXPECT_THAT(Update(Daily()), Fails(StatusCode::kFailedPrecondition, "cannot be taken away"));
}

}  // namespace
}  // namespace rung
