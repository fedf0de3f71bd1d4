#include <cmath>
#include <limits>
#include <random>

#include "core/board/settings/decimal_sum.h"
#include "core/set/set.h"
#include "core/sorted_set/sorted_set.h"
#include "tests/core/board/board_fixture.h"

namespace rung {
namespace {

constexpr int64_t kMaxInt = std::numeric_limits<int64_t>::max();
constexpr int64_t kMinInt = std::numeric_limits<int64_t>::min();

TEST_F(BoardTest, EqualScoresRankInTheOrderTheyWereReachedEvenAfterARestart) {
  for (const char* member : {"m", "z", "a"}) Submit(member, 100);
  EXPECT_THAT(Top(), ElementsAre("m", "z", "a"));
  Restart();
  Submit("b", 100);
  EXPECT_THAT(Top(), ElementsAre("m", "z", "a", "b"));
}

TEST_F(BoardTest, StandingStillKeepsOnesPlaceAmongTies) {
  Submit("m", 5);
  Submit("z", 5);
  EXPECT_FALSE(Do(Increment("m", 0)).changed);
  EXPECT_FALSE(Submit("m", 5).changed);
  EXPECT_FALSE(Do(AddScore{"b", "m", 5, ScoreMode::kSet}).changed);
  EXPECT_TRUE(Do(AddScore{"b", "m", 5, ScoreMode::kSet, {}, "new metadata"}).changed);
  EXPECT_THAT(Top(), ElementsAre("m", "z"));
}

TEST_F(BoardTest, AReplyTellsTheMove) {
  Submit("mia", 10);
  EXPECT_EQ(Submit("zoe", 5).previous_rank, 0);
  const AddScore::Result moved = Submit("zoe", 20);
  EXPECT_TRUE(moved.changed);
  EXPECT_EQ(moved.previous_rank, 2);
  EXPECT_EQ(moved.entry.rank, 1);
  EXPECT_EQ(Submit("zoe", 1).entry.score, 20);
}

TEST_F(BoardTest, ZeroAndNegativeScoresRankLikeAnyOther) {
  Submit("minus", -3);
  Submit("zero", -0.0);
  Submit("plus", 1);
  EXPECT_THAT(Top(), ElementsAre("plus", "zero", "minus"));
  EXPECT_FALSE(std::signbit(EntryOf("zero").score));
  ExpectRefused(RankMember{"b", "nobody"}, StatusCode::kNotFound, "no score");
}

TEST_F(BoardTest, AnIncrementThatCannotBeHeldIsRefused) {
  Submit("mia", 0x1p53 - 1);
  EXPECT_EQ(Do(Increment("mia", 1)).entry.score, 0x1p53);
  ExpectRefused(Increment("mia", 1), StatusCode::kOutOfRange, "2^53");
  ExpectRefused(Increment("mia", 3), StatusCode::kOutOfRange, "2^53");
  Submit("zoe", 1e308);
  ExpectRefused(Increment("zoe", 1e308), StatusCode::kOutOfRange, "cannot hold");
  Submit("ana", 0.1);
  ExpectRefused(Increment("ana", 1e-30), StatusCode::kOutOfRange, "cannot hold");
  EXPECT_EQ(Do(Increment("ana", 0.2)).entry.score, 0.3);
}

TEST_F(BoardTest, TheOrderOfDecimalIncrementsDecidesNoTie) {
  for (const double amount : {0.3, 0.2, 0.1}) Do(Increment("first", amount));
  for (const double amount : {0.1, 0.2, 0.3}) Do(Increment("second", amount));
  EXPECT_EQ(EntryOf("second").score, 0.6);
  EXPECT_THAT(Top(), ElementsAre("first", "second"));
}

TEST_F(BoardTest, DecimalIncrementsReachABoundExactly) {
  Create({.min_score = 0, .max_score = 0.3});
  for (const double amount : {0.1, 0.2, -0.1, -0.2}) Do(Increment("mia", amount));
  EXPECT_EQ(EntryOf("mia").score, 0);
  const AddScores together{{Increment("zoe", 0.3), Increment("zoe", -0.1), Increment("zoe", -0.2)}};
  EXPECT_EQ(Do(together).back().entry.score, 0);
}

TEST_F(BoardTest, ASortedSetAddsIncrementsInBinaryAsRedisDoes) {
  keyspace().Create<SortedSet>("b").Put("mia", 0.1);
  EXPECT_EQ(Do(Increment("mia", 0.2)).entry.score, 0.1 + 0.2);
}

TEST(DecimalSumTest, IsExactUpToFifteenDigitsAtAnyScale) {
  std::mt19937_64 random(1);
  const auto read = [](int64_t digits, int exponent) {
    return std::stod(absl::StrFormat("%de%d", digits, exponent));
  };
  const auto any_digits = [&] {
    const auto most = static_cast<int64_t>(std::pow(10, random() % 15)) * 5 - 1;
    return std::uniform_int_distribution<int64_t>(-most, most)(random);
  };
  for (int i = 0; i < 20'000; ++i) {
    const int exponent = -static_cast<int>(random() % (i % 2 == 0 ? 8 : 290));
    const int64_t a = any_digits();
    const int64_t b = any_digits();
    ASSERT_EQ(DecimalSum(read(a, exponent), read(b, exponent)), read(a + b, exponent))
        << a << " " << b << " " << exponent;
  }
}

TEST(DecimalSumTest, RoundsWhatADoubleCannotHold) {
  EXPECT_EQ(DecimalSum(1e308, 0.5), 1e308);
  EXPECT_EQ(DecimalSum(0, 5e-324), 5e-324);
  EXPECT_DOUBLE_EQ(DecimalSum(1.0 / 3, 200.0 / 3), 67);
}

TEST_F(BoardTest, TiebreakersAreExactOverAllOfInt64AndRefuseOverflow) {
  Create({.columns = {.tiebreakers = {Order::kDescending}}});
  Submit("least", 1, {kMinInt});
  Submit("nearly", 1, {kMaxInt - 1});
  Submit("most", 1, {kMaxInt});
  EXPECT_THAT(Top(), ElementsAre("most", "nearly", "least"));
  EXPECT_THAT(EntryOf("least").tiebreakers, ElementsAre(kMinInt));
  const int64_t one[] = {1};
  ExpectRefused(AddScore{"b", "most", 0, ScoreMode::kIncrement, one}, StatusCode::kOutOfRange,
                "overflow");
  EXPECT_THAT(Do(Increment("most", 1)).entry.tiebreakers, ElementsAre(kMaxInt));
}

TEST_F(BoardTest, BestComparesTheColumnsAsOne) {
  Create({.columns = {.tiebreakers = {Order::kDescending}}});
  Submit("mia", 100, {1});
  const BoardEntry entry = Submit("mia", 50, {9}).entry;
  EXPECT_EQ(entry.score, 100);
  EXPECT_THAT(entry.tiebreakers, ElementsAre(1));
}

TEST_F(BoardTest, MostPointsThenLeastTime) {
  Create({.columns = {.tiebreakers = {Order::kAscending}}});
  Submit("a", 100, {50});
  Submit("b", 100, {40});
  EXPECT_THAT(Top(), ElementsAre("b", "a"));
}

TEST_F(BoardTest, MetadataGoesWithTheScoreThatWasTaken) {
  Do(AddScore{.board = "b", .member = "mia", .score = 10, .metadata = "best run"});
  Do(AddScore{.board = "b", .member = "mia", .score = 5, .metadata = "worse run"});
  Submit("mia", 20);
  EXPECT_EQ(EntryOf("mia").metadata, "best run");
  Do(AddScore{.board = "b", .member = "mia", .score = 30, .metadata = ""});
  EXPECT_EQ(EntryOf("mia").metadata, "");
}

TEST_F(BoardTest, BoundsApplyToTheTotal) {
  Create({.min_score = 0, .max_score = 10});
  Submit("mia", 10);
  ExpectRefused(Increment("mia", 1), StatusCode::kOutOfRange, "from 0 to 10");
  ExpectRefused(AddScore{"b", "mia", -1}, StatusCode::kOutOfRange, "from 0 to 10");
  EXPECT_EQ(Do(Increment("mia", -10)).entry.score, 0);
}

TEST_F(BoardTest, ABadScoreDoesNotEvenCreateTheBoard) {
  const std::string large(kMaxMemberBytes + 1, 'x');
  const int64_t one[] = {1};
  const StatusCode invalid = StatusCode::kInvalidArgument;
  ExpectRefused(AddScore{"b", "mia", std::nan("")}, invalid, "NaN");
  ExpectRefused(AddScore{"b", "mia", HUGE_VAL}, StatusCode::kOutOfRange, "infinite");
  ExpectRefused(AddScore{"", "mia", 1}, invalid, "board is empty");
  ExpectRefused(AddScore{"b", "", 1}, invalid, "member is empty");
  ExpectRefused(AddScore{"b", large, 1}, invalid, "the limit is 64 KiB");
  ExpectRefused(AddScore{"b", "mia", 1, {}, one}, invalid, "the score has 1");
  ExpectRefused(AddScore{"b", "mia", 1, {}, {}, large}, invalid, "the limit is 1 KiB");
  ExpectRefused(AddScore{.board = "b", .member = "mia", .season = "previous"},
                StatusCode::kFailedPrecondition, "no seasons");
}

TEST_F(BoardTest, AKeyOfAnotherTypeIsRefused) {
  keyspace().Create<Set>("b").Insert("mia");
  keyspace().Settle();
  ExpectRefused(AddScore{"b", "mia", 1}, StatusCode::kFailedPrecondition, "is a set");
  ExpectRefused(TopN{"b"}, StatusCode::kFailedPrecondition, "is a set");
}

TEST_F(BoardTest, AddScoresIsAllOrNothing) {
  Submit("mia", 0x1p53 - 1);
  ExpectRefused(AddScores{{{"other", "zoe", 1}, {"b", "", 1}}}, StatusCode::kInvalidArgument,
                "scores[1]: member");
  ExpectRefused(AddScores{{Increment("mia", 1), Increment("mia", 1)}}, StatusCode::kOutOfRange,
                "scores[1]");
  const AddScores::Result results = Do(AddScores{{Increment("zoe", 1), Increment("zoe", 2)}});
  EXPECT_EQ(results[0].entry.score, 1);
  EXPECT_EQ(results[1].entry.score, 3);
}

TEST_F(BoardTest, AddScoresIsRefusedIfItsReplyWouldBeTooLarge) {
  const std::string metadata(kMaxMetadataBytes, 'x');
  Do(AddScore{.board = "b", .member = "mia", .metadata = metadata});
  ExpectRefused(AddScores{std::vector(4000, Increment("mia", 1))}, StatusCode::kInvalidArgument,
                "the limit is 3 MiB");
}

TEST_F(BoardTest, APlainSortedSetRanksAsZrevrangeDoes) {
  SortedSet& set = keyspace().Create<SortedSet>("b");
  set.Put("ana", 5);
  keyspace().Settle();
  EXPECT_EQ(Submit("zoe", 5).entry.rank, 1);
  EXPECT_EQ(Submit("mia", 5).entry.rank, 2);
  EXPECT_FALSE(Submit("mia", 4).changed);
  const AddScore::Result moved = Do(AddScores{{Increment("ana", 2)}}).at(0);
  EXPECT_EQ(moved.previous_rank, 3);
  EXPECT_EQ(moved.entry.rank, 1);
  EXPECT_EQ(set.ScoreOf("ana"), 7);

  EXPECT_THAT(Top(), ElementsAre("ana", "zoe", "mia"));
  EXPECT_EQ(EntryOf("mia").rank, 3);
  EXPECT_THAT(Names(Do(Around{"b", "mia", 2})), ElementsAre("zoe", "mia"));
  EXPECT_THAT(Ranks(Do(RankAmong{"b", {"mia", "ana"}})), ElementsAre(1, 3));
  const std::string token = Do(TopN{"b", 2}).next_page_token;
  EXPECT_THAT(Names(Do(TopN{"b", 2, token})), ElementsAre("mia"));
  ExpectRefused(AddScore{"b", "mia", 9, {}, {}, "metadata"}, StatusCode::kFailedPrecondition,
                "no metadata");
}

}  // namespace
}  // namespace rung
