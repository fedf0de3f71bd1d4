#include <cmath>

#include "core/set/set.h"
#include "core/sorted_set/sorted_set.h"
#include "tests/core/board/board_fixture.h"

namespace rung {
namespace {

TEST_F(BoardTest, CreatingAgainIsFineOnlyWithTheSameSettings) {
  const BoardSettings settings{.mode = ScoreMode::kSet};
  EXPECT_TRUE(Do(CreateBoard{"b", settings}).created);
  EXPECT_FALSE(Do(CreateBoard{"b", settings}).created);
  ExpectRefused(CreateBoard{"b"}, StatusCode::kAlreadyExists, "other settings");
}

TEST_F(BoardTest, BadSettingsAreRefused) {
  const auto refused = [&](const BoardSettings& settings, const std::string& text) {
    ExpectRefused(CreateBoard{"b", settings}, StatusCode::kInvalidArgument, text);
  };
  refused({.columns = {.tiebreakers = {{}, {}, {}, {}}}}, "the limit is 3");
  refused({.min_score = 2, .max_score = 1}, "min_score");
  refused({.max_score = std::nan("")}, "max_score");
  refused({.seasons = SeasonSettings{.keep = 1001}}, "seasons.keep");
  refused({.seasons = SeasonSettings{.grace = Duration(-1)}}, "seasons.grace");
  refused({.seasons = SeasonSettings{.close_queue = "b"}}, "own name");
  Do(CreateBoard{"other"});
  ExpectRefused(CreateBoard{"b", {.seasons = SeasonSettings{.close_queue = "other"}}},
                StatusCode::kFailedPrecondition, "not a queue");
}

TEST_F(BoardTest, SettingsThatWouldReorderEntriesCannotChange) {
  Submit("mia", 1);
  EXPECT_THAT(Update({.columns = {Order::kAscending}}),
              Fails(StatusCode::kFailedPrecondition, "reorder"));
  EXPECT_THAT(Update({.columns = {.tiebreakers = {Order::kAscending}}}),
              Fails(StatusCode::kFailedPrecondition, "reorder"));
}

TEST_F(BoardTest, OnlyABoardWithSettingsOutlivesItsLastEntry) {
  Submit("mia", 1);
  Do(RemoveScore{"b", "mia"});
  ExpectRefused(GetBoard{"b"}, StatusCode::kNotFound, "no board");
  Create({});
  Submit("mia", 1);
  Do(RemoveScore{"b", "mia"});
  EXPECT_EQ(Do(GetBoard{"b"}).total, 0);
}

TEST_F(BoardTest, BoardsAreListedByNameInPages) {
  for (const char* name : {"eu:2", "us:1", "eu:3", "asia", "eu:1"}) Do(CreateBoard{name});
  const ListBoards::Result first = Do(ListBoards{"eu:", 2});
  const ListBoards::Result second = Do(ListBoards{"eu:", 2, first.next_page_token});
  const auto named = [](const char* name) { return testing::Field(&BoardSummary::name, name); };
  EXPECT_THAT(first.boards, ElementsAre(named("eu:1"), named("eu:2")));
  EXPECT_THAT(second.boards, ElementsAre(named("eu:3")));
  EXPECT_EQ(second.next_page_token, "");
}

TEST_F(BoardTest, AHiddenMemberIsInNoReadUntilUnhidden) {
  Submit("x", 100);
  Submit("a", 90);
  Do(SetHidden{"b", "x"});
  const AddScore::Result shadow = Submit("x", 110);
  EXPECT_TRUE(shadow.hidden);
  EXPECT_EQ(shadow.entry.rank, 1);

  for (const EntryPage& page :
       {Do(TopN{"b"}), Do(Around{"b", "a"}), Do(RankAmong{"b", {"x", "a"}})}) {
    EXPECT_THAT(Names(page), ElementsAre("a"));
    EXPECT_THAT(Ranks(page), ElementsAre(1));
    EXPECT_EQ(page.total, 1);
  }
  EXPECT_EQ(Do(RankMember{"b", "a"}).total, 1);
  EXPECT_EQ(EntryOf("a").rank, 1);
  EXPECT_EQ(Do(GetBoard{"b"}).total, 1);
  ExpectRefused(RankMember{"b", "x"}, StatusCode::kNotFound, "hidden");

  Do(SetHidden{"b", "x", false});
  EXPECT_THAT(Top(), ElementsAre("x", "a"));
  EXPECT_EQ(EntryOf("x").score, 110);
}

TEST_F(BoardTest, HiddenMembersAreListedByNameInPages) {
  Create({});
  for (const char* member : {"zoe", "ana", "mia"}) Do(SetHidden{"b", member});
  const ListHiddenMembers::Result first = Do(ListHiddenMembers{"b", 2});
  EXPECT_THAT(first.members, ElementsAre("ana", "mia"));
  EXPECT_THAT(Do(ListHiddenMembers{"b", 2, first.next_page_token}).members, ElementsAre("zoe"));
}

TEST_F(BoardTest, ErasingGoesThroughEveryBoardInSlicesAndLeavesNoRow) {
  Create({.seasons = SeasonSettings{}});
  Do(AddScore{.board = "b", .member = "forget me", .metadata = "forget me too"});
  Do(CloseSeason{"b"});
  Submit("forget me", 1);
  Submit("mia", 1);
  Do(SetHidden{"b", "forget me"});
  for (int i = 0; i < 300; ++i) Do(AddScore{absl::StrFormat("level:%d", i), "forget me"});

  EraseMember erase{"forget me"};
  int slices = 1;
  while (erase.Continue(Do(erase))) ++slices;
  EXPECT_GT(slices, 1);
  EXPECT_EQ(erase.progress.boards, 301);
  EXPECT_EQ(erase.progress.entries, 302);
  EXPECT_EQ(WholeSnapshot(keyspace()).find("forget me"), std::string::npos);
  EXPECT_THAT(Top(), ElementsAre("mia"));
}

TEST_F(BoardTest, ErasingUnderAPrefixLeavesOtherBoardsAlone) {
  for (const char* board : {"a", "ab", "b"}) Do(AddScore{board, "mia"});
  EXPECT_EQ(Do(EraseMember{"mia", "a"}).boards, 2);
  EXPECT_THAT(Top(), ElementsAre("mia"));
}

TEST_F(BoardTest, ErasingNamesTheSetsThatHoldTheMemberOrElseIncludesThem) {
  Submit("mia", 1);
  keyspace().Create<SortedSet>("plain").Put("mia", 1);
  keyspace().Create<Set>("others").Insert("zoe");
  for (int i = 100; i < 250; ++i) keyspace().Create<Set>(absl::StrFormat("s%d", i)).Insert("mia");
  keyspace().Settle();
  const auto erase = [&](EraseMember command) {
    while (command.Continue(Do(command))) {
    }
    return command.progress;
  };

  const EraseMember::Result first = erase({"mia"});
  EXPECT_EQ(first.boards, 1);
  ASSERT_EQ(first.remaining_keys.size(), 100);
  EXPECT_EQ(*first.remaining_keys.begin(), "plain");
  EXPECT_EQ(*first.remaining_keys.rbegin(), "s198");
  EXPECT_THAT(erase({"mia", "p"}).remaining_keys, ElementsAre("plain"));

  const EraseMember::Result second = erase({"mia", "", true});
  EXPECT_EQ(second.sets, 151);
  EXPECT_THAT(second.remaining_keys, IsEmpty());
  EXPECT_EQ(keyspace().size(), 1);
}

TEST_F(BoardTest, AScoreIsRemovedFromAPlainSortedSet) {
  keyspace().Create<SortedSet>("b").Put("mia", 1);
  Submit("zoe", 2);
  EXPECT_EQ(Do(RemoveScore{"b", "mia"}).entry.rank, 2);
  EXPECT_THAT(Top(), ElementsAre("zoe"));
  ExpectRefused(RemoveScore{"b", "mia"}, StatusCode::kNotFound, "no score");
}

TEST_F(BoardTest, ASortedSetConvertsInTheSameOrderAndKeepsItsExpiry) {
  const WallTime expiry = kTestStart.wall + std::chrono::hours(1);
  for (const Order order : {Order::kDescending, Order::kAscending}) {
    SortedSet& set = keyspace().Create<SortedSet>("b");
    for (int i = 0; i < 300; ++i) set.Put(absl::StrFormat("p%d", i), i % 7 - 3);
    keyspace().SetExpiry(set, expiry);
    std::vector<std::string> before = Top();
    if (order == Order::kAscending) std::ranges::reverse(before);

    const BoardSettings settings{.columns = {order, {Order::kAscending}}};
    ExpectRefused(CreateBoard{"b", settings}, StatusCode::kFailedPrecondition, "sorted set");
    EXPECT_TRUE(Do(CreateBoard{"b", settings, true}).created);
    EXPECT_FALSE(Do(CreateBoard{"b", settings, true}).created);
    EXPECT_EQ(Top(), before);
    EXPECT_EQ(EntryOf("p1").score, -2);
    EXPECT_EQ(keyspace().ExpiryOf(*keyspace().FindAny("b")), expiry);
  }
}

TEST_F(BoardTest, ASortedSetThatABoardCannotHoldStaysAsItIs) {
  const CreateBoard convert{.board = "b", .convert = true};
  for (const ScoredMember& odd : {ScoredMember{"", 1}, {"\xff", 1}, {"mia", INFINITY}}) {
    keyspace().Create<SortedSet>("b").Put(odd.member, odd.score);
    ExpectRefused(convert, StatusCode::kFailedPrecondition, "remove that member");
  }
  keyspace().Create<SortedSet>("b").Put("mia", 1);
  SetMemoryRoom(10);
  ExpectRefused(convert, StatusCode::kResourceExhausted, "memory");
}

class DenseSwitchTest : public BoardTest {
 protected:
  static constexpr int kMembers = 3000;

  UpdateBoard update_{
      "b", [](const BoardSettings&) { return BoardSettings{.rank_style = RankStyle::kDense}; }};
};

TEST_F(DenseSwitchTest, ItGoesInSlicesAndCountsTheScoresThatArriveMeanwhile) {
  Fill(kMembers);
  int slices = 0;
  while (update_.Continue(Do(update_))) {
    EXPECT_EQ(Do(GetBoard{"b"}).settings.rank_style, RankStyle::kOrdinal);
    // One moves from the part still to do into the part that is done, and one leaves that part.
    ++slices;
    Submit(absl::StrFormat("p%d", kMembers - 1 - slices), kMembers + slices);
    Do(RemoveScore{"b", absl::StrFormat("p%d", slices)});
  }
  EXPECT_GT(slices, 1);
  EXPECT_EQ(EntryOf("p0").rank, slices + 1);
  EXPECT_EQ(Submit("tied", 1).entry.rank, kMembers - slices);
}

TEST_F(DenseSwitchTest, ItIsRefusedIfItsIndexWouldNotFit) {
  Fill(kMembers);
  const size_t bytes = keyspace().FindAny("b")->bytes();
  SetMemoryRoom(100'000);
  ExpectRefused(update_, StatusCode::kResourceExhausted, "memory");

  SetMemoryRoom(SIZE_MAX);
  ASSERT_TRUE(update_.Continue(Do(update_)));
  SetMemoryRoom(0);
  EXPECT_THAT(Try(update_).status(), Fails(StatusCode::kResourceExhausted, "memory"));
  EXPECT_LT(keyspace().FindAny("b")->bytes(), bytes + 1000);
}

TEST_F(DenseSwitchTest, FewDistinctScoresNeedLittleRoom) {
  for (int i = 0; i < kMembers; ++i) Submit(absl::StrFormat("p%d", i), i % 10);
  SetMemoryRoom(100'000);
  ASSERT_TRUE(Update({.rank_style = RankStyle::kDense}).ok());
  EXPECT_EQ(EntryOf("p0").rank, 10);
}

}  // namespace
}  // namespace rung
