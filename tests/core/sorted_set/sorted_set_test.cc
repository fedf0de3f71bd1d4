#include <cmath>

#include "tests/core/sorted_set/fixture.h"

namespace rung {
namespace {

using absl::StatusCode;
using testing::ElementsAre;
using testing::IsEmpty;

RUNG_IN_BOTH_ENCODINGS(SortedSetTest);

TEST_P(SortedSetTest, GreaterAndLessStillAddNewMembers) {
  EXPECT_EQ(Zadd("z", {{"a", 5}}, {.if_greater = true}).added, 1);
  EXPECT_EQ(Zadd("z", {{"b", 5}}, {.if_less = true}).added, 1);
  EXPECT_EQ(Zadd("z", {{"a", 4}, {"b", 6}}, {.if_greater = true}).updated, 1);
  EXPECT_EQ(ScoresOf("z"), (Scores{{"a", 5}, {"b", 6}}));
}

TEST_P(SortedSetTest, ConflictingConditionsAreRefused) {
  for (const Condition condition : {Condition{.if_absent = true, .if_present = true},
                                    Condition{.if_absent = true, .if_greater = true},
                                    Condition{.if_absent = true, .if_less = true},
                                    Condition{.if_greater = true, .if_less = true}}) {
    EXPECT_THAT(Try(SortedSetAdd{"z", {{"a", 1}}, condition}),
                Fails(StatusCode::kInvalidArgument, "cannot be combined"));
  }
  EXPECT_FALSE(Exists("z"));
}

TEST_P(SortedSetTest, AnIncrementThatItsConditionRefusesGivesNothing) {
  EXPECT_EQ(Do(SortedSetIncrement{"z", "a", 1, {.if_present = true}}), std::nullopt);
  EXPECT_EQ(Do(SortedSetIncrement{"z", "a", 2}), 2);
  EXPECT_EQ(Do(SortedSetIncrement{"z", "a", 1, {.if_absent = true}}), std::nullopt);
  EXPECT_EQ(Do(SortedSetIncrement{"z", "a", 0, {.if_greater = true}}), std::nullopt);
  EXPECT_EQ(Do(SortedSetIncrement{"z", "a", 0}), 2);
}

TEST_P(SortedSetTest, WritesThatChangeNothingLogNothing) {
  Zadd("z", {{"a", 1}});
  const size_t logged = keyspace().journal().buffer().size();
  Zadd("z", {{"a", 1}});
  Zadd("missing", {{"a", 1}}, {.if_present = true});
  Do(SortedSetIncrement{"z", "a", 0});
  Do(RemoveMembers<SortedSet>{"z", {"b"}});
  EXPECT_EQ(keyspace().journal().buffer().size(), logged);
}

TEST_P(SortedSetTest, OneBadMemberRefusesTheWholeAdd) {
  const std::string longest(kMaxMemberBytes, 'x');
  EXPECT_THAT(Try(SortedSetAdd{"z", {{"a", 1}, {"b", NAN}}}),
              Fails(StatusCode::kInvalidArgument, "score is NaN"));
  EXPECT_THAT(Try(SortedSetAdd{"z", {{"a", 1}, {longest + "x", 1}}}),
              Fails(StatusCode::kInvalidArgument, "the limit is 64 KiB"));
  EXPECT_FALSE(Exists("z"));
  EXPECT_EQ(Zadd("z", {{longest, 1}}).added, 1);
}

TEST_P(SortedSetTest, NanIsRefusedAsABoundOrAsASum) {
  Zadd("z", {{"a", HUGE_VAL}});
  const ByScore range{.max = {NAN}};
  EXPECT_THAT(Try(SortedSetCount{"z", range}), Fails(StatusCode::kInvalidArgument, "max is NaN"));
  EXPECT_THAT(Try(SortedSetRange{"z", range}), Fails(StatusCode::kInvalidArgument, "NaN"));
  EXPECT_THAT(Try(SortedSetRemoveRange{"z", range}), Fails(StatusCode::kInvalidArgument, "NaN"));
  EXPECT_THAT(Try(SortedSetIncrement{"z", "a", NAN}), Fails(StatusCode::kInvalidArgument, "NaN"));
  EXPECT_THAT(Try(SortedSetIncrement{"z", "a", -HUGE_VAL}), Fails(StatusCode::kOutOfRange, "NaN"));
  EXPECT_EQ(ScoresOf("z"), (Scores{{"a", HUGE_VAL}}));
}

TEST_P(SortedSetTest, NegativeZeroIsZero) {
  Zadd("z", {{"a", 0.0}, {"b", -0.0}});
  EXPECT_EQ(Zadd("z", {{"a", -0.0}}).updated, 0);
  EXPECT_EQ(ScoresOf("z"), (Scores{{"a", 0}, {"b", 0}}));
  EXPECT_FALSE(std::signbit(ScoresOf("z")[1].second));
  EXPECT_EQ(Do(SortedSetCount{"z", ByScore{{0.0}, {-0.0}}}), 2);
}

TEST_P(SortedSetTest, TiesCompareAsUnsignedBytesInBothDirections) {
  Zadd("z", {{"\xff", 1}, {"a", 1}, {"", 1}, {"B", 1}});
  EXPECT_THAT(NamesIn(Do(SortedSetRange{"z"}).members), ElementsAre("", "B", "a", "\xff"));
  EXPECT_THAT(NamesIn(Do(SortedSetRange{.key = "z", .reverse = true}).members),
              ElementsAre("\xff", "a", "B", ""));
  EXPECT_EQ(Do(SortedSetRank{"z", "", true}).value().rank, 3);
}

TEST_P(SortedSetTest, ANegativeOffsetGivesNothingAndANegativeLimitGivesAll) {
  ZaddNumbered("z", 4);
  EXPECT_EQ(Do(SortedSetRange{.key = "z", .range = ByScore{}, .offset = -1, .limit = 2}).count, 0);
  EXPECT_THAT(
      NamesIn(Do(SortedSetRange{.key = "z", .range = ByScore{}, .offset = 2, .limit = -7}).members),
      ElementsAre("m2", "m3"));
}

TEST_P(SortedSetTest, ExtremeRanksAreClamped) {
  ZaddNumbered("z", 4);
  EXPECT_EQ(Do(SortedSetCount{"z", ByRank{INT64_MIN, INT64_MAX}}), 4);
  EXPECT_EQ(Do(SortedSetCount{"z", ByRank{INT64_MAX, INT64_MIN}}), 0);
  EXPECT_EQ(Do(SortedSetCount{"z", ByRank{-100, -50}}), 0);
}

TEST_P(SortedSetTest, RangesByMemberWorkWhereverMembersAscend) {
  Zadd("tied", {{"", 7}, {"a", 7}, {"b", 7}, {"c", 7}});
  Zadd("rising", {{"", 1}, {"a", 2}, {"b", 2}, {"c", 3}});
  for (const std::string_view key : {"tied", "rising"}) {
    const auto list = [&](ByMember range) {
      return NamesIn(Do(SortedSetRange{key, range}).members);
    };
    EXPECT_THAT(list({}), ElementsAre("", "a", "b", "c"));
    EXPECT_THAT(list({{ByMember::kInclusive, "a"}, {ByMember::kExclusive, "c"}}),
                ElementsAre("a", "b"));
    EXPECT_THAT(list({{ByMember::kExclusive, ""}, {ByMember::kInclusive, "b"}}),
                ElementsAre("a", "b"));
    EXPECT_THAT(list({.max = {ByMember::kInclusive, ""}}), ElementsAre(""));
    EXPECT_THAT(list({.min = {ByMember::kAboveAll}}), IsEmpty());
    EXPECT_THAT(list({.max = {ByMember::kBelowAll}}), IsEmpty());
  }
}

TEST_P(SortedSetTest, APageContinuesAfterItsLastMemberWhateverHappensBeforeIt) {
  ZaddNumbered("z", 5);
  SortedSetRange range{.key = "z", .reverse = true, .page_size = 2};
  const std::string token = Do(range).next_page_token;
  range.page_token = token;
  Zadd("z", {{"leader", 100}, {"second", 99}});
  Do(RemoveMembers<SortedSet>{"z", {"m3"}});
  EXPECT_THAT(NamesIn(Do(range).members), ElementsAre("m2", "m1"));
}

TEST_P(SortedSetTest, PagesOfRanksKeepTheirLengthWhileMembersComeAndGoBeforeThem) {
  for (const bool reverse : {false, true}) {
    for (const ByRank ranks : {ByRank{4, 7}, ByRank{-6, -3}}) {
      ZaddNumbered("z", 10);
      SortedSetRange range{.key = "z", .range = ranks, .reverse = reverse, .page_size = 2};
      const std::string token = Do(range).next_page_token;
      range.page_token = token;
      const Names rest = reverse ? Names{"m3", "m2"} : Names{"m6", "m7"};
      Zadd("z", {{"newcomer", reverse ? HUGE_VAL : -HUGE_VAL}});
      EXPECT_EQ(NamesIn(Do(range).members), rest);
      Do(SortedSetPop{{"z"}, reverse, 7});
      EXPECT_EQ(NamesIn(Do(range).members), rest);
      EXPECT_EQ(Do(range).next_page_token, "");
    }
  }
}

TEST_P(SortedSetTest, ARangeByMemberNeverTakesInOneThatIsOutOfBounds) {
  Zadd("z", {{"zoe", 10}, {"mia", 20}, {"ana", 30}});
  const ByMember::Bound mia{ByMember::kInclusive, "mia"};
  EXPECT_THAT(NamesIn(Do(SortedSetRange{"z", ByMember{.min = mia}}).members),
              ElementsAre("zoe", "mia"));
  EXPECT_THAT(NamesIn(Do(SortedSetRange{"z", ByMember{.max = mia}}).members),
              ElementsAre("mia", "ana"));
  EXPECT_EQ(Do(SortedSetRemoveRange{"z", ByMember{mia, mia}}), 1);
  EXPECT_EQ(ScoresOf("z"), (Scores{{"zoe", 10}, {"ana", 30}}));
}

TEST_P(SortedSetTest, APopLeavesWhatItsBudgetCannotCarry) {
  ZaddNumbered("z", 5);
  const size_t two_members = 2 * (2 + kMemberFramingBytes);
  EXPECT_THAT(NamesIn(Do(SortedSetPop{{"z"}, true, 5, two_members}).members),
              ElementsAre("m4", "m3"));
  EXPECT_EQ(Do(CountMembers<SortedSet>{"z"}), 3);
}

TEST_P(SortedSetTest, APopTakesFromTheFirstKeyThatExists) {
  ZaddNumbered("z", 1);
  Sadd("set", {"a"});
  EXPECT_THAT(Try(SortedSetPop{{"set", "z"}}), Fails(StatusCode::kFailedPrecondition, "is a set"));
  EXPECT_THAT(Try(SortedSetPop{{"z"}, false, -1}), Fails(StatusCode::kInvalidArgument, "count"));
  EXPECT_EQ(Do(SortedSetPop{{"missing", "z", "set"}}).key, "z");
  EXPECT_FALSE(Exists("z"));
}

TEST_P(SortedSetTest, APopIsWorthRetryingOnlyIfItWantedAMemberAndGotNone) {
  const auto unsatisfied = [&](int64_t count) {
    const std::string_view keys[] = {"z"};
    const SortedSetPop pop{.keys = keys, .count = count};
    return pop.Unsatisfied(Do(pop));
  };
  EXPECT_TRUE(unsatisfied(1));
  EXPECT_FALSE(unsatisfied(0));
  ZaddNumbered("z", 1);
  EXPECT_FALSE(unsatisfied(2));
}

}  // namespace
}  // namespace rung
