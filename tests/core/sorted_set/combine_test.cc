#include <algorithm>
#include <cmath>
#include <functional>
#include <random>
#include <set>

#include "core/board/moderation/moderation_commands.h"
#include "core/members/member_order.h"
#include "tests/core/sorted_set/fixture.h"

namespace rung {
namespace {

using absl::StatusCode;
using enum Combination;
using testing::ElementsAre;
using Zcombine = Combine<SortedSet>;

RUNG_IN_BOTH_ENCODINGS(CombineTest);

TEST_P(CombineTest, WhatWouldBeNanIsZero) {
  Zadd("up", {{"a", HUGE_VAL}});
  Zadd("down", {{"a", -HUGE_VAL}});
  for (const Combination combination : {kIntersection, kUnion}) {
    EXPECT_EQ(ScoresIn(Do(Zcombine{combination, {"up"}, {0}}).members), (Scores{{"a", 0}}));
    EXPECT_EQ(ScoresIn(Do(Zcombine{combination, {"up", "down"}}).members), (Scores{{"a", 0}}));
  }
}

TEST_P(CombineTest, ALaterInfinityTimesZeroDiffersBetweenUnionAndIntersectionAsInRedis) {
  Zadd("one", {{"a", 1}});
  Zadd("up", {{"a", HUGE_VAL}});
  const auto score = [&](Combination combination, Aggregate aggregate) {
    return Do(Zcombine{combination, {"one", "up"}, {1, 0}, aggregate}).members.front().score;
  };
  EXPECT_EQ(score(kUnion, Aggregate::kSum), 1);
  EXPECT_EQ(score(kUnion, Aggregate::kMin), 0);
  EXPECT_EQ(score(kIntersection, Aggregate::kSum), 0);
  EXPECT_EQ(score(kIntersection, Aggregate::kMin), 1);
}

TEST_P(CombineTest, InputsAreFoldedFromTheSmallestToTheLargest) {
  Zadd("small", {{"a", 1}});
  Zadd("medium", {{"a", 1}, {"b", 0}});
  Zadd("large", {{"a", 0x1p53}, {"b", 0}, {"c", 0}});
  for (const Combination combination : {kIntersection, kUnion}) {
    Do(Zcombine{
        .combination = combination, .keys = {"large", "medium", "small"}, .destination = "sum"});
    EXPECT_EQ(ScoresOf("sum").back().second, 0x1p53 + 2);
  }
}

TEST_P(CombineTest, ASetScoresOneAndCountSumsTheWeights) {
  Zadd("z", {{"a", 10}, {"b", 20}});
  Sadd("s", {"b", "c"});
  EXPECT_EQ(ScoresIn(Do(Zcombine{kUnion, {"z", "s"}, {1, 3}}).members),
            (Scores{{"c", 3}, {"a", 10}, {"b", 23}}));
  EXPECT_EQ(ScoresIn(Do(Zcombine{kUnion, {"z", "s"}, {1, 3}, Aggregate::kCount}).members),
            (Scores{{"a", 1}, {"c", 3}, {"b", 4}}));
}

TEST_P(CombineTest, ADestinationMayBeASourceAndLosesItsTypeAndExpiry) {
  Zadd("z", {{"a", 10}, {"b", 20}});
  Sadd("s", {"b", "c"});
  Do(ExpireKey{"s", std::chrono::hours(1)});
  EXPECT_EQ(
      Do(Zcombine{.combination = kIntersection, .keys = {"s", "z"}, .destination = "s"}).count, 1);
  EXPECT_EQ(ScoresOf("s"), (Scores{{"b", 21}}));
  EXPECT_FALSE(Do(DescribeKey{"s"}).value().expiry.has_value());
}

TEST_P(CombineTest, AnEmptyResultDeletesTheDestination) {
  Sadd("s", {"a"});
  Do(Combine<Set>{.combination = kDifference, .keys = {"s", "s"}, .destination = "s"});
  EXPECT_FALSE(Exists("s"));
}

TEST_P(CombineTest, BadInputLeavesTheDestinationAlone) {
  Sadd("out", {"a"});
  Zadd("z", {{"a", 1}});
  EXPECT_THAT(Try(Combine<Set>{
                  .combination = kIntersection, .keys = {"missing", "z"}, .destination = "out"}),
              Fails(StatusCode::kFailedPrecondition, "not a set"));
  EXPECT_THAT(Try(Zcombine{.combination = kUnion, .destination = "out"}),
              Fails(StatusCode::kInvalidArgument, "keys is empty"));
  EXPECT_THAT(
      Try(Zcombine{.combination = kUnion, .keys = {"z"}, .weights = {NAN}, .destination = "out"}),
      Fails(StatusCode::kInvalidArgument, "NaN"));
  EXPECT_THAT(
      Try(Zcombine{.combination = kUnion, .keys = {"z"}, .weights = {1, 2}, .destination = "out"}),
      Fails(StatusCode::kInvalidArgument, "weights has 2 items"));
  EXPECT_THAT(MembersOf("out"), ElementsAre("a"));
}

TEST_P(CombineTest, CountingStopsAtItsLimit) {
  ZaddNumbered("z", 10);
  const MemberPage page = Do(Zcombine{
      .combination = kIntersection, .keys = {"z", "z"}, .count_only = true, .count_limit = 4});
  EXPECT_EQ(page.count, 4);
  EXPECT_TRUE(page.members.empty());
}

TEST_P(CombineTest, AStoreReportsItsDestinationToWaiters) {
  ZaddNumbered("z", 1);
  Names changed;
  keyspace().OnKeyChanged([&](std::string_view key) { changed.emplace_back(key); });
  Do(Zcombine{.combination = kUnion, .keys = {"z"}, .destination = "out"});
  EXPECT_THAT(changed, ElementsAre("out"));
}

TEST_P(CombineTest, LaterPagesComeFromTheFirstPagesResultForAMinute) {
  ZaddNumbered("z", 5);
  const std::string_view keys[] = {"z"};
  Zcombine listing{.combination = kUnion, .keys = keys, .page_size = 2};
  const std::string token = Do(listing).next_page_token;
  listing.page_token = token;
  Zadd("z", {{"late", 2.5}});
  EXPECT_THAT(NamesIn(Do(listing).members), ElementsAre("m2", "m3"));
  Advance(ResultCache::kLifetime);
  EXPECT_EQ(keyspace().results().bytes(), 0);
  EXPECT_THAT(NamesIn(Do(listing).members), ElementsAre("m2", "late"));
}

TEST_P(CombineTest, NoLaterPageListsAMemberThatWasErased) {
  ZaddNumbered("z", 5);
  const std::string_view keys[] = {"z"};
  Zcombine listing{.combination = kUnion, .keys = keys, .page_size = 2};
  const std::string token = Do(listing).next_page_token;
  listing.page_token = token;
  Do(EraseMember{.member = "m2", .include_sets = true});
  EXPECT_THAT(NamesIn(Do(listing).members), ElementsAre("m3", "m4"));
}

TEST_P(CombineTest, AFirstPageIsAlwaysFreshAndTheLastOneFreesTheResult) {
  ZaddNumbered("z", 2);
  const std::string_view keys[] = {"z"};
  Zcombine listing{.combination = kUnion, .keys = keys, .page_size = 1};
  Do(listing);
  Zadd("z", {{"m1", -1}});
  const MemberPage first = Do(listing);
  EXPECT_THAT(NamesIn(first.members), ElementsAre("m1"));
  EXPECT_GT(keyspace().results().bytes(), 0);
  listing.page_token = first.next_page_token;
  EXPECT_THAT(NamesIn(Do(listing).members), ElementsAre("m0"));
  EXPECT_EQ(keyspace().results().bytes(), 0);
}

TEST_P(CombineTest, AListingThatWouldReadTooManyMembersIsRefused) {
  ZaddNumbered("z", 1001);
  Zadd("few", {{"m1", 1}});
  std::vector<std::string_view> keys(kMaxPagedCombineReads / 1000, "z");
  EXPECT_THAT(Try(Zcombine{.combination = kUnion, .keys = keys, .page_size = 10}),
              Fails(StatusCode::kInvalidArgument, "Give a destination"));
  keys.back() = "few";
  EXPECT_EQ(Do(Zcombine{.combination = kIntersection, .keys = keys, .page_size = 10}).count, 1);
}

TEST(MemberOrderTest, SortsAsTheComparisonDoes) {
  std::mt19937_64 random(1);
  for (const uint64_t scores : {1, 3, 100'000}) {
    // Long shared prefixes, and tails of zero bytes that look like padding.
    std::set<std::string> names;
    while (names.size() < 5000) {
      std::string name(random() % 4 * 30, 'p');
      for (uint64_t tail = random() % 30; tail > 0; --tail) name += "\0\0a\xff"[random() % 4];
      names.insert(name);
    }
    std::vector<ScoredMember> members;
    members.reserve(names.size());
    for (const std::string& name : names) {
      members.push_back({name, static_cast<double>(random() % scores) / 3 - 100});
    }
    std::shuffle(members.begin(), members.end(), random);
    SortInListingOrder(members);
    // Strictly rising, so no member has taken the place of another.
    EXPECT_EQ(std::adjacent_find(members.begin(), members.end(), std::not_fn(kInListingOrder)),
              members.end());
  }
}

}  // namespace
}  // namespace rung
