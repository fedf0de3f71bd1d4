#include "core/keys/glob.h"
#include "tests/core/sorted_set/fixture.h"

namespace rung {
namespace {

using absl::StatusCode;
using std::chrono::hours;
using testing::ElementsAre;
using testing::UnorderedElementsAre;

RUNG_IN_BOTH_ENCODINGS(KeysTest);

Names KeysIn(const ScanKeys::Result& result) {
  Names names;
  for (const ScanKeys::Key& key : result.keys) names.push_back(key.name);
  return names;
}

TEST_P(KeysTest, AKeyIsGoneAtItsExpiryEvenBeforeItsTimerRuns) {
  Sadd("voted", {"mia"});
  EXPECT_TRUE(Do(ExpireKey{"voted", hours(24)}));
  Restart(hours(23));
  EXPECT_EQ(Do(DescribeKey{"voted"}).value().expiry.value().remaining, hours(1));
  keyspace().set_now({kTestStart.wall + hours(24), kTestStart.steady});
  EXPECT_TRUE(Do(ScanKeys{}).keys.empty());
  EXPECT_EQ(Sadd("voted", {"mia"}), 1);
  EXPECT_FALSE(Do(DescribeKey{"voted"}).value().expiry.has_value());
}

TEST_P(KeysTest, NoExpiryCountsAsTheLatest) {
  Sadd("s", {"a"});
  EXPECT_FALSE(Do(ExpireKey{"s", hours(2), {.if_greater = true}}));
  EXPECT_FALSE(Do(ExpireKey{"s", hours(2), {.if_present = true, .if_less = true}}));
  EXPECT_TRUE(Do(ExpireKey{"s", hours(2), {.if_less = true}}));
  EXPECT_FALSE(Do(ExpireKey{"s", hours(1), {.if_absent = true}}));
  EXPECT_TRUE(Do(ExpireKey{"s", hours(3), {.if_greater = true}}));
  EXPECT_TRUE(Do(ExpireKey{"s", ExpireKey::Never{}}));
  EXPECT_FALSE(Do(ExpireKey{"s", ExpireKey::Never{}}));
  Advance(hours(4));
  EXPECT_TRUE(Exists("s"));
}

TEST_P(KeysTest, AnExpiryInThePastDeletesAndOneTooFarOffIsRefused) {
  Sadd("s", {"a"});
  EXPECT_THAT(Try(ExpireKey{"s", Duration::max()}), Fails(StatusCode::kOutOfRange, "9999"));
  EXPECT_THAT(Try(ExpireKey{"s", WallTime::max()}), Fails(StatusCode::kOutOfRange, "9999"));
  EXPECT_TRUE(Do(ExpireKey{"s", Duration::min()}));
  EXPECT_FALSE(Exists("s"));
}

TEST_P(KeysTest, RenameCarriesTheExpiryAndReplacesTheDestination) {
  Sadd("old", {"a"});
  Zadd("new", {{"b", 1}});
  Do(ExpireKey{"old", hours(1)});
  EXPECT_FALSE(Do(RenameKey{.key = "old", .destination = "new", .replace = false}));
  EXPECT_TRUE(Do(RenameKey{"old", "new"}));
  EXPECT_TRUE(Do(RenameKey{"new", "new"}));
  EXPECT_THAT(Try(RenameKey{"old", "new"}), Fails(StatusCode::kNotFound, "no such key"));
  EXPECT_THAT(MembersOf("new"), ElementsAre("a"));
  Advance(hours(1));
  EXPECT_EQ(Do(CountAllKeys{}), 0);
}

TEST_P(KeysTest, DeletingEveryKeyIsOneEffectAndOneReportAndLeavesNoTimer) {
  for (int i = 0; i < 1000; ++i) {
    Sadd(std::to_string(i), {"a"});
    Do(ExpireKey{std::to_string(i), hours(1)});
  }
  const size_t logged = keyspace().journal().buffer().size();
  int reports = 0;
  keyspace().OnKeyChanged([&](std::string_view /*key*/) { ++reports; });
  EXPECT_EQ(Do(DeleteAllKeys{}), 1000);
  keyspace().OnKeyChanged(nullptr);
  EXPECT_EQ(reports, 1);
  EXPECT_LT(keyspace().journal().buffer().size() - logged, 10);
  EXPECT_EQ(keyspace().census().of(ValueType::kSet).members, 0);
  EXPECT_EQ(keyspace().NextDeadlines(), Deadlines{});

  EXPECT_EQ(Sadd("0", {"a"}), 1);
  Advance(hours(1));
  EXPECT_EQ(Do(CountAllKeys{}), 1);
}

TEST_P(KeysTest, OneBadNameRefusesTheWholeDelete) {
  Sadd("s", {"a"});
  EXPECT_THAT(Try(DeleteKeys{{"s", ""}}), Fails(StatusCode::kInvalidArgument, "is empty"));
  EXPECT_EQ(Do(CountKeys{{"s", "s", "missing"}}), 2);
  EXPECT_EQ(Do(DeleteKeys{{"s", "s", "missing"}}), 1);
}

TEST_P(KeysTest, AScanFiltersByPatternAndType) {
  Sadd("eu:players", {"a"});
  Zadd("eu:scores", {{"a", 1}});
  Zadd("us:scores", {{"a", 1}});
  EXPECT_THAT(KeysIn(Do(ScanKeys{.pattern = "eu:*"})),
              UnorderedElementsAre("eu:players", "eu:scores"));
  EXPECT_THAT(KeysIn(Do(ScanKeys{.pattern = "eu:*", .type = ValueType::kSet})),
              ElementsAre("eu:players"));
  EXPECT_THAT(Try(ScanKeys{.pattern = std::string(2000, '*')}),
              Fails(StatusCode::kInvalidArgument, "pattern"));
}

TEST(GlobTest, FollowsRedis) {
  const std::pair<std::string_view, std::string_view> matches[] = {
      {"*", ""},      {"h?llo", "hello"},  {"h*llo", "hllo"}, {"*ab", "aab"}, {"h[ae]llo", "hallo"},
      {"[^e]", "a"},  {"[c-a]", "b"},      {"\\*", "*"},      {"[\\]]", "]"}, {"[ab", "b"},
      {"a\\", "a\\"}, {"a?b", {"a\0b", 3}}};
  for (const auto& [pattern, text] : matches) EXPECT_TRUE(GlobMatches(pattern, text)) << pattern;
  const std::pair<std::string_view, std::string_view> misses[] = {
      {"", "a"}, {"?", ""}, {"a", "A"}, {"[^e]", "e"}, {"\\*", "a"}, {"[]", "]"}, {"*a", "ab"}};
  for (const auto& [pattern, text] : misses) EXPECT_FALSE(GlobMatches(pattern, text)) << pattern;
}

TEST(GlobTest, ManyStarsDoNotTakeExponentialTime) {
  std::string pattern;
  for (int i = 0; i < 100; ++i) pattern += "a*";
  EXPECT_FALSE(GlobMatches(pattern + "b", std::string(500, 'a')));
}

}  // namespace
}  // namespace rung
