#include <map>
#include <set>

#include "tests/core/sorted_set/fixture.h"

namespace rung {
namespace {

using absl::StatusCode;
using testing::ElementsAre;
using testing::UnorderedElementsAre;

RUNG_IN_BOTH_ENCODINGS(SetTest);

TEST_P(SetTest, OneOversizedMemberRefusesTheWholeAdd) {
  EXPECT_THAT(Try(SetAdd{"s", {"a", std::string(kMaxMemberBytes + 1, 'x')}}),
              Fails(StatusCode::kInvalidArgument, "the limit is 64 KiB"));
  EXPECT_FALSE(Exists("s"));
}

TEST_P(SetTest, AMoveToAKeyOfAnotherTypeLosesNothing) {
  Sadd("s", {"a"});
  Zadd("z", {{"b", 1}});
  EXPECT_THAT(Try(SetMove{"s", "z", "a"}), Fails(StatusCode::kFailedPrecondition, "sorted set"));
  EXPECT_THAT(MembersOf("s"), ElementsAre("a"));
}

TEST_P(SetTest, APopLeavesWhatItsBudgetCannotCarry) {
  Sadd("s", {"a", "b", "c"});
  EXPECT_THAT(Try(SetPop{"s", -1}), Fails(StatusCode::kInvalidArgument, "count is -1"));
  Names all = NamesIn(Do(SetPop{"s", 3, 2 * (1 + kMemberFramingBytes)}));
  ASSERT_EQ(all.size(), 2);
  all.push_back(MembersOf("s").at(0));
  EXPECT_THAT(all, UnorderedElementsAre("a", "b", "c"));
}

TEST_P(SetTest, PicksAreDistinctUnlessRepeatsAreAllowed) {
  Sadd("s", {"a", "b", "c"});
  EXPECT_THAT(NamesIn(Do(PickMembers<Set>{"s", INT64_MAX})), UnorderedElementsAre("a", "b", "c"));
  EXPECT_EQ(Do(PickMembers<Set>{"s", 10, true}).size(), 10);
  EXPECT_EQ(Do(PickMembers<Set>{"missing", 10, true}).size(), 0);
}

TEST_P(SetTest, PicksWithRepeatsAreCappedInNumberAndInBytes) {
  Sadd("s", {std::string(kMaxMemberBytes, 'x')});
  EXPECT_THAT(Try(PickMembers<Set>{"s", INT64_MAX, true}),
              Fails(StatusCode::kInvalidArgument, "the limit is 1000000"));
  EXPECT_THAT(Try(PickMembers<Set>{"s", 5000, true}),
              Fails(StatusCode::kInvalidArgument, "the limit is 256 MiB"));
}

TEST_P(SetTest, EveryPairIsEquallyLikelyToBePicked) {
  ZaddNumbered("z", 4);
  std::map<Names, int> times;
  for (int i = 0; i < 6000; ++i) ++times[NamesIn(Do(PickMembers<SortedSet>{"z", 2}))];
  EXPECT_EQ(times.size(), 12);
  for (const auto& [pair, count] : times) EXPECT_NEAR(count, 500, 90);
}

TEST_P(SetTest, AScanSeesEachStandingMemberOnceWhileTheSetGrowsAndConverts) {
  ZaddNumbered("z", 100);
  std::multiset<std::string> seen;
  ScanMembers<SortedSet> scan{.key = "z", .pattern = "m*", .page_size = 7};
  int newcomers = 0;
  do {
    const auto page = Do(scan);
    EXPECT_LE(page.members.size(), 7);
    for (const ScoredMember item : page.members) seen.emplace(item.member);
    for (int i = 0; i < 5; ++i) Zadd("z", {{"new" + std::to_string(++newcomers), 0}});
    scan.cursor = page.cursor;
  } while (scan.cursor != 0);
  EXPECT_EQ(Do(DescribeKey{"z"}).value().encoding, Encoding::kBtree);
  EXPECT_EQ(seen.size(), 100);
  EXPECT_EQ(std::set(seen.begin(), seen.end()).size(), 100);
}

}  // namespace
}  // namespace rung
