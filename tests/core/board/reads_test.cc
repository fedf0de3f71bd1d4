#include <set>

#include "core/board/management/scan_board.h"
#include "core/board/value/board.h"
#include "core/set/set.h"
#include "tests/core/board/board_fixture.h"

namespace rung {
namespace {

TEST_F(BoardTest, EachRankStyleHoldsOnAnyPageAndInEitherOrder) {
  const std::pair<RankStyle, std::vector<int64_t>> styles[] = {
      {RankStyle::kOrdinal, {1, 2, 3, 4}},
      {RankStyle::kCompetition, {1, 2, 2, 4}},
      {RankStyle::kDense, {1, 2, 2, 3}}};
  for (const auto& [style, expected] : styles) {
    for (const Order order : {Order::kDescending, Order::kAscending}) {
      Create({.columns = {order}, .rank_style = style});
      for (const auto& [member, score] : {std::pair{"a", 101}, {"b", 100}, {"c", 100}, {"d", 99}}) {
        Submit(member, score);
      }
      for (const int n : {1, 2, 3, 4}) {
        std::vector<int64_t> ranks;
        EntryPage page;
        do {
          page = Do(TopN{"b", n, page.next_page_token});
          std::ranges::copy(Ranks(page), std::back_inserter(ranks));
        } while (!page.next_page_token.empty());
        EXPECT_EQ(ranks, expected);
      }
      Do(DeleteBoard{"b"});
    }
  }
}

TEST_F(BoardTest, AroundIsAFullWindowAtBothEnds) {
  Fill(10);
  EXPECT_THAT(Ranks(Do(Around{"b", "p1", 5})), ElementsAre(1, 2, 3, 4, 5));
  EXPECT_THAT(Ranks(Do(Around{"b", "p4", 5})), ElementsAre(3, 4, 5, 6, 7));
  EXPECT_THAT(Ranks(Do(Around{"b", "p9", 5})), ElementsAre(6, 7, 8, 9, 10));
  EXPECT_EQ(Do(Around{"b", "p9", 50}).entries.size(), 10);
}

TEST_F(BoardTest, PagesListEachOfFiveTiedMembersOnce) {
  for (const char* member : {"e", "a", "d", "b", "c"}) Submit(member, 7);
  const EntryPage first = Do(TopN{"b", 2});
  const EntryPage second = Do(TopN{"b", 2, first.next_page_token});
  const EntryPage third = Do(TopN{"b", 2, second.next_page_token});
  EXPECT_THAT(Names(first), ElementsAre("e", "a"));
  EXPECT_THAT(Names(second), ElementsAre("d", "b"));
  EXPECT_THAT(Names(third), ElementsAre("c"));
  EXPECT_EQ(third.next_page_token, "");
}

TEST_F(BoardTest, ChangesBetweenPagesRepeatAndSkipNoOneWhoStoodStill) {
  Fill(4);
  const std::string token = Do(TopN{"b", 2}).next_page_token;
  Submit("leader", 100);
  EXPECT_THAT(Names(Do(TopN{"b", 2, token})), ElementsAre("p2", "p3"));
  EXPECT_THAT(Ranks(Do(TopN{"b", 2, token})), ElementsAre(4, 5));
  Do(RemoveScore{"b", "p1"});
  EXPECT_THAT(Names(Do(TopN{"b", 2, token})), ElementsAre("p2", "p3"));
}

TEST_F(BoardTest, BadReadsAreRefused) {
  Fill(3);
  const StatusCode invalid = StatusCode::kInvalidArgument;
  ExpectRefused(TopN{"b", -1}, invalid, "n is -1");
  ExpectRefused(TopN{.board = "b", .start_rank = -1}, invalid, "start_rank");
  ExpectRefused(TopN{"b", 1, "not a token"}, invalid, "page_token");
  ExpectRefused(TopN{"b", 1, "AAAA"}, invalid, "page_token");
  ExpectRefused(RankMember{"b", ""}, invalid, "member is empty");
  ExpectRefused(Around{"b", "p0", -1}, invalid, "n is -1");
  ExpectRefused(RankAmong{"b", std::vector<std::string_view>(10'001, "p0")}, invalid, "10000");
  ExpectRefused(RankAmong{.board = "b", .set = "b"}, StatusCode::kFailedPrecondition, "not a set");
}

TEST_F(BoardTest, AMissingBoardReadsAsEmpty) {
  EXPECT_THAT(Top(), IsEmpty());
  EXPECT_THAT(Names(Do(RankAmong{"b", {"mia"}})), IsEmpty());
  ExpectRefused(Around{"b", "mia"}, StatusCode::kNotFound, "no board");
}

TEST_F(BoardTest, ThePercentileIsTheShareAtOrBelow) {
  Fill(4);
  EXPECT_EQ(Do(RankMember{"b", "p0"}).percentile, 100);
  EXPECT_EQ(Do(RankMember{"b", "p3"}).percentile, 25);
}

TEST_F(BoardTest, FriendsComeFromAListAndAStoredSet) {
  Fill(6);
  Set& friends = keyspace().Create<Set>("friends");
  for (const char* member : {"p5", "p1", "no score"}) friends.Insert(member);
  keyspace().Settle();

  RankAmong group{.board = "b", .members = {"p3", "p1"}, .set = "friends", .n = 2};
  const EntryPage first = Do(group);
  EXPECT_THAT(Ranks(first), ElementsAre(2, 4));
  EXPECT_EQ(first.total, 3);
  group.page_token = first.next_page_token;
  const EntryPage second = Do(group);
  EXPECT_THAT(Names(second), ElementsAre("p5"));
  EXPECT_EQ(second.entries.at(0).group_rank, 3);
}

TEST_F(BoardTest, VeryLongNamesMakeShorterRepliesAndLoseNoOne) {
  std::vector<std::string> names;
  for (int i = 0; i < 60; ++i) {
    names.push_back(std::to_string(i).append(60'000, 'x'));
    Submit(names.back(), -i);
  }
  const EntryPage first = Do(TopN{"b", 100});
  EXPECT_LT(first.entries.size() * 60'000, kReplyBudgetBytes);
  EXPECT_EQ(first.entries.size() + Do(TopN{"b", 100, first.next_page_token}).entries.size(), 60);
  EXPECT_EQ(Do(RankAmong{"b", {names.begin(), names.end()}}).entries.size(), first.entries.size());
  EXPECT_EQ(Ranks(Do(Around{"b", names.back(), 100})).back(), 60);
}

TEST_F(BoardTest, APageTokenIsGoodOnlyForItsOwnListing) {
  for (const char* board : {"b", "other"}) {
    Do(CreateBoard{board, {.seasons = SeasonSettings{}}});
    Do(CloseSeason{board});
    for (const char* member : {"ana", "mia", "zoe"}) Do(AddScore{board, member});
    for (const char* member : {"x", "y"}) Do(SetHidden{board, member});
  }
  const auto refused = [&](const auto& command) {
    ExpectRefused(command, StatusCode::kInvalidArgument, "not from this listing");
  };
  const std::string top = Do(TopN{"b", 1}).next_page_token;
  refused(TopN{"other", 1, top});
  refused(RankAmong{.board = "b", .page_token = top});
  refused(ScanBoard{.board = "b", .page_token = top});
  const std::string among = Do(RankAmong{"b", {"ana", "mia"}, "", "", 1}).next_page_token;
  refused(RankAmong{"b", {"ana", "zoe"}, "", "", 1, among});
  refused(ListSeasons{"other", 1, Do(ListSeasons{"b", 1}).next_page_token});
  refused(ListHiddenMembers{"other", 1, Do(ListHiddenMembers{"b", 1}).next_page_token});
  refused(ListBoards{"o", 1, Do(ListBoards{"", 1}).next_page_token});

  Do(DeleteBoard{"b"});
  Do(CreateBoard{"b", {.seasons = SeasonSettings{}}});
  Do(CloseSeason{"b"});
  ExpectRefused(TopN{"b", 1, top}, StatusCode::kNotFound, "replaced");
}

TEST_F(BoardTest, AScanListsEachMemberOnceHoweverTheScoresMove) {
  Create({.mode = ScoreMode::kSet, .seasons = SeasonSettings{}});
  Fill(1000);
  std::multiset<std::string> listed;
  ScanBoard::Result page;
  int moves = 0;
  do {
    page = Do(ScanBoard{"b", "", 50, page.next_page_token});
    for (const ScanBoard::Item& item : page.items) listed.insert(item.entry.member);
    for (int i = 0; i < 100; ++i, ++moves) {
      Submit(absl::StrFormat("p%d", moves * 7 % 1000), moves % 2 == 0 ? moves : -moves);
      Submit(absl::StrFormat("new%d", moves % 500), moves);
    }
    if (moves == 1000) Do(CloseSeason{"b"});
  } while (!page.next_page_token.empty());
  for (int i = 0; i < 1000; ++i) EXPECT_EQ(listed.count(absl::StrFormat("p%d", i)), 1) << i;
  EXPECT_EQ(page.season->id, "1");
}

TEST_F(BoardTest, OnePageCanHoldAWholeGroup) {
  Fill(1500);
  std::vector<std::string> names;
  names.reserve(1500);
  for (int i = 0; i < 1500; ++i) names.push_back(absl::StrFormat("p%d", i));
  EXPECT_EQ(Do(RankAmong{"b", {names.begin(), names.end()}, "", "", 2000}).entries.size(), 1500);
}

TEST_F(BoardTest, SetAlgebraSeesTheVisibleEntries) {
  Fill(3);
  Do(SetHidden{"b", "p1"});
  const ScoreSource& source = *keyspace().Find<Board>("b").value();
  std::map<std::string, double> scores;
  source.ForEachScore(
      [&](std::string_view member, double score) { return scores.emplace(member, score).second; });
  EXPECT_THAT(scores, ElementsAre(testing::Pair("p0", 3), testing::Pair("p2", 1)));
  EXPECT_EQ(source.ScoreOf("p0"), 3);
  EXPECT_EQ(source.ScoreOf("p1"), std::nullopt);
}

}  // namespace
}  // namespace rung
