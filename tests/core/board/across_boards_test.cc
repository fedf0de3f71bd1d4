// Templates, bans and a member's entries, none of which belong to one board.
#include "core/access/grant.h"
#include "core/keys/commands.h"
#include "tests/core/board/season_fixture.h"

namespace rung {
namespace {

class AcrossBoardsTest : public BoardTest {
 protected:
  AcrossBoardsTest() : BoardTest({.slice_steps = 8}) {}

  static BoardSettings TimeTrial() { return {.columns = {Order::kAscending}, .min_score = 0}; }
  bool Sees(std::string_view board, std::string_view member) {
    return Try(RankMember{board, member}).ok();
  }
  void ScoreOnLevels(std::string_view member, int levels) {
    for (int i = 0; i < levels; ++i) Do(AddScore{absl::StrFormat("level:%d", i), member, 1});
  }
};

TEST_F(AcrossBoardsTest, AFirstScoreCreatesItsBoardFromTheTemplateAlsoAfterADelete) {
  Do(SetTemplate{"trial:", TimeTrial()});
  Restart();
  for (int round = 0; round < 2; ++round) {
    Do(AddScores{{{"trial:1", "slow", 90}, {"trial:1", "fast", 60}}});
    EXPECT_THAT(Names(Do(TopN{"trial:1"})), ElementsAre("fast", "slow"));
    EXPECT_FALSE(Do(CreateBoard{"trial:1", TimeTrial()}).created);
    Do(DeleteBoard{"trial:1"});
  }
  ExpectRefused(AddScore{"trial:1", "mia", -1}, StatusCode::kOutOfRange, "takes scores from 0");
}

TEST_F(AcrossBoardsTest, AFirstScoreMayNameTheSeasonThatItOpens) {
  const SeasonSettings daily{.calendar = Calendar::Create({}).value(), .close_queue = "closes"};
  Do(SetTemplate{"b", BoardSettings{.seasons = daily}});
  const auto in = [](std::string_view season) {
    return AddScore{.board = "b", .member = "mia", .score = 1, .season = season};
  };
  ExpectRefused(in("2024-12-31"), StatusCode::kFailedPrecondition, "would be another");
  EXPECT_EQ(Do(AddScores{{in("2025-01-01"), in("2025-01-01")}})[1].season->id, "2025-01-01");

  // Now an unfinished task has that id.
  Do(CloseSeason{"b"});
  Do(DeleteBoard{"b"});
  ExpectRefused(AddScores{{in("2025-01-01"), in("2025-01-01")}}, StatusCode::kFailedPrecondition,
                "would be another");
}

TEST_F(AcrossBoardsTest, TheLongestPrefixWins) {
  Do(SetTemplate{.prefix = "", .must_exist = true});
  Do(SetTemplate{"trial:", TimeTrial()});
  Do(AddScore{"trial:1", "mia", 1});
  ExpectRefused(AddScores{{{"trial:2", "mia", 1}, {"trail:2", "mia", 1}}}, StatusCode::kNotFound,
                "must exist");
  Create({});
  Submit("mia", 1);
  EXPECT_EQ(Do(GetTemplate{"trial:9"})->prefix, "trial:");

  const ListTemplates::Result first = Do(ListTemplates{.page_size = 1});
  EXPECT_FALSE(first.templates.at(0).settings);
  EXPECT_TRUE(Do(ListTemplates{.page_token = first.next_page_token}).templates.at(0).settings ==
              TimeTrial());
  Do(DeleteTemplate{""});
  Do(AddScore{"trail:2", "mia", 1});
  ExpectRefused(DeleteTemplate{"trial"}, StatusCode::kNotFound, "no template");
  ExpectRefused(SetTemplate{"x"}, StatusCode::kInvalidArgument, "either board or must_exist");
}

TEST_F(AcrossBoardsTest, ATemplatesQueueMustBeInsideTheTokensPrefix) {
  const Grant grant{Role::kOperator, "eu:"};
  SetTemplate set{"", BoardSettings{.seasons = SeasonSettings{.close_queue = "us:payouts"}}};
  EXPECT_THAT(Authorize(set, grant), Fails(StatusCode::kPermissionDenied, "close_queue"));
  set.settings->seasons->close_queue = "eu:payouts";
  EXPECT_EQ(Authorize(set, grant), absl::OkStatus());
  EXPECT_EQ(set.prefix, "eu:");
}

TEST_F(AcrossBoardsTest, ABanHoldsOnBoardsThatAreMadeLaterAndOutlastsErasure) {
  ScoreOnLevels("cheat", 10);
  Submit("cheat", 1);
  EXPECT_TRUE(DoWhole(SetBan{"cheat", "level:"}).changed);
  EXPECT_FALSE(DoWhole(SetBan{"cheat", "level:"}).changed);
  EXPECT_FALSE(Sees("level:9", "cheat"));
  EXPECT_TRUE(Sees("b", "cheat"));
  DoWhole(EraseMember{"cheat"});
  Restart();
  EXPECT_TRUE(Do(AddScore{"level:new", "cheat", 1}).hidden);
  EXPECT_FALSE(Sees("level:new", "cheat"));
}

TEST_F(AcrossBoardsTest, ABanAndAHiddenMarkEachHoldWithoutTheOther) {
  ScoreOnLevels("cheat", 3);
  Do(SetHidden{"level:0", "cheat", true});
  DoWhole(SetBan{"cheat", ""});
  DoWhole(SetBan{"cheat", "level:1"});
  Do(SetHidden{"level:2", "cheat", false});
  EXPECT_FALSE(Sees("level:2", "cheat"));
  DoWhole(SetBan{"cheat", "", false});
  EXPECT_THAT(
      (std::vector{Sees("level:0", "cheat"), Sees("level:1", "cheat"), Sees("level:2", "cheat")}),
      ElementsAre(false, false, true));
}

TEST_F(AcrossBoardsTest, ABanThatIsCutShortIsListedAsUnfinishedUntilItIsRepeated) {
  ScoreOnLevels("cheat", 10);
  Do(SetBan{"cheat"});
  Restart();
  EXPECT_TRUE(DoWhole(ListBans{}).bans.at(0).unfinished);
  EXPECT_TRUE(DoWhole(SetBan{"cheat"}).changed);
  EXPECT_FALSE(DoWhole(ListBans{}).bans.at(0).unfinished);
  EXPECT_FALSE(Sees("level:9", "cheat"));
}

TEST_F(AcrossBoardsTest, ABanStopsOnceItHasUsedUpTheOverdraftAndCanStillBeLifted) {
  ScoreOnLevels("cheat", 10);
  UseUpTheOverdraft();
  EXPECT_THAT(TryWhole(SetBan{"cheat"}), Fails(StatusCode::kResourceExhausted, "memory"));
  EXPECT_TRUE(DoWhole(ListBans{}).bans.at(0).unfinished);
  EXPECT_TRUE(DoWhole(SetBan{"cheat", "", false}).changed);
  EXPECT_TRUE(Sees("level:0", "cheat"));
}

TEST_F(AcrossBoardsTest, ErasingTakesOneBoardOfManySeasonsInASlice) {
  for (const auto* board : {"a", "b", "c"}) {
    Do(CreateBoard{board, {.seasons = SeasonSettings{}}});
    Do(AddScore{board, "mia", 1});
    for (int i = 0; i < 9; ++i) Do(CloseSeason{board});
  }
  EraseMember erase{"mia"};
  ASSERT_TRUE(erase.Continue(Do(erase)));
  EXPECT_EQ(erase.progress.boards, 1);
  EXPECT_EQ(DoWhole(erase).boards, 3);
}

TEST_F(AcrossBoardsTest, ARenamedBoardGoesByTheBansOfItsNewName) {
  Submit("cheat", 1);
  for (const std::string_view member : {"cheat", "another"}) {
    DoWhole(SetBan{member, "live:"});
    Do(RenameKey{"b", "live:b"});
    EXPECT_FALSE(Sees("live:b", "cheat"));
    Do(RenameKey{"live:b", "b"});
    EXPECT_TRUE(Sees("b", "cheat"));
  }
}

TEST_F(AcrossBoardsTest, BansAreListedByMemberWithinAPrefix) {
  for (int i = 10; i < 50; ++i) DoWhole(SetBan{std::to_string(i), "us:"});
  for (const auto* member : {"zoe", "0"}) {
    for (const auto* prefix : {"eu:b", "eu:a"}) DoWhole(SetBan{member, prefix});
  }
  std::vector<std::string> listed;
  ListBans::Result page;
  do {
    page = DoWhole(ListBans{.prefix = "eu:", .page_size = 3, .page_token = page.next_page_token});
    for (const ListBans::Item& ban : page.bans) listed.push_back(ban.member + " " + ban.prefix);
  } while (!page.next_page_token.empty());
  EXPECT_THAT(listed, ElementsAre("0 eu:a", "0 eu:b", "zoe eu:a", "zoe eu:b"));
  EXPECT_EQ(DoWhole(ListBans{.member = "zoe"}).bans.size(), 2);
}

TEST_F(AcrossBoardsTest, AMembersEntriesComeInFullPagesOverManySlices) {
  ScoreOnLevels("zoe", 30);
  ScoreOnLevels("mia", 5);
  Submit("mia", 1);
  Do(SetHidden{"level:3", "mia", true});
  const GetMember::Result first = DoWhole(GetMember{"mia", "level:", 4});
  std::vector<std::string> lines;
  for (const GetMember::Item& item : first.boards) {
    lines.push_back(absl::StrFormat("%s %d %d", item.board, item.entry.rank, item.hidden));
  }
  EXPECT_THAT(lines, ElementsAre("level:0 2 0", "level:1 2 0", "level:2 2 0", "level:3 2 1"));
  const GetMember::Result last = DoWhole(GetMember{"mia", "level:", 4, first.next_page_token});
  EXPECT_EQ(last.boards.size(), 1);
  EXPECT_EQ(last.next_page_token, "");
}

}  // namespace
}  // namespace rung
