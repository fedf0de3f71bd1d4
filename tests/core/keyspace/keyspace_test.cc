#include "core/keyspace/keyspace.h"

#include <string>
#include <vector>

#include "core/base/reason.h"
#include "core/set/set.h"
#include "core/sorted_set/sorted_set.h"
#include "tests/core/keyspace_fixture.h"

namespace rung {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;

class KeyspaceBasicsTest : public KeyspaceTest {
 protected:
  Set& Fill(std::string_view name, int members) {
    Set& set = *keyspace().FindOrCreate<Set>(name).value();
    for (int i = 0; i < members; ++i) set.Insert(std::to_string(i));
    keyspace().Settle();
    return set;
  }
  int64_t SetsIn(Encoding encoding) { return Sets().keys[static_cast<int>(encoding)]; }
  const Census::OfType& Sets() { return keyspace().census().of(ValueType::kSet); }
};

TEST_F(KeyspaceBasicsTest, AKeyOfAnotherTypeIsRefusedByName) {
  Fill("friends", 1);
  const auto found = keyspace().FindOrCreate<SortedSet>("friends");
  EXPECT_THAT(found, Fails(absl::StatusCode::kFailedPrecondition, "is a set, not a sorted set"));
  EXPECT_EQ(ReasonOf(found.status()), Reason::kWrongType);
}

TEST_F(KeyspaceBasicsTest, AnEmptiedKeyDisappears) {
  Fill("friends", 1).Erase("0");
  keyspace().Settle();
  EXPECT_EQ(keyspace().FindAny("friends"), nullptr);
}

TEST_F(KeyspaceBasicsTest, TheCensusFollowsConversionsAndDrops) {
  Fill("small", 3);
  Fill("large", 128);
  EXPECT_EQ(SetsIn(Encoding::kZiplist), 2);
  Fill("large", 129);
  EXPECT_EQ(SetsIn(Encoding::kZiplist), 1);
  EXPECT_EQ(SetsIn(Encoding::kHashtable), 1);
  EXPECT_EQ(Sets().conversions, 1);
  EXPECT_EQ(Sets().members, 132);

  keyspace().Rename(*keyspace().FindAny("small"), "large");
  keyspace().Settle();
  EXPECT_EQ(SetsIn(Encoding::kHashtable), 0);
  EXPECT_EQ(Sets().members, 3);
}

TEST_F(KeyspaceBasicsTest, AKeyIsGoneAtItsExpiryEvenBeforeItsTimerRuns) {
  keyspace().SetExpiry(Fill("voted", 1), kTestStart.wall + 1h);
  keyspace().Settle();
  Restart();
  EXPECT_EQ(keyspace().NextDeadlines().wall, kTestStart.wall + 1h);
  Advance(1h - 1us);
  EXPECT_NE(keyspace().FindAny("voted"), nullptr);
  keyspace().set_now({kTestStart.wall + 1h, kTestStart.steady});
  EXPECT_EQ(keyspace().FindAny("voted"), nullptr);
}

TEST_F(KeyspaceBasicsTest, BothNamesOfARenameAreReportedAndChangeVersion) {
  Set& set = Fill("old", 1);
  const Version before = keyspace().VersionOf("old");
  std::vector<std::string> reported;
  keyspace().OnKeyChanged([&](std::string_view name) { reported.emplace_back(name); });
  keyspace().Rename(set, "new");
  keyspace().Settle();
  EXPECT_THAT(reported, ElementsAre("old", "new"));
  EXPECT_EQ(keyspace().VersionOf("old"), Version{});
  EXPECT_NE(keyspace().VersionOf("new"), before);
}

TEST_F(KeyspaceBasicsTest, OnlyALargeValueIsLeftToBeFreedOffTheLock) {
  keyspace().Drop(Fill("small", 10));
  keyspace().Settle();
  EXPECT_EQ(keyspace().TakeGarbage().size(), 0);
  keyspace().Drop(Fill("large", 10'000));
  keyspace().Settle();
  EXPECT_EQ(keyspace().TakeGarbage().size(), 1);
}

TEST_F(KeyspaceBasicsTest, IdsAreNotReusedAfterARestart) {
  const ValueId id = Fill("brief", 1).id();
  keyspace().DropAll();
  keyspace().Settle();
  Restart();
  EXPECT_GT(Fill("next", 1).id(), id);
}

TEST_F(KeyspaceBasicsTest, ReplayRefusesEffectsThatAreCutShort) {
  Fill("friends", 1);
  const std::string& effects = keyspace().journal().buffer();
  EXPECT_THAT(Keyspace().Replay(effects.substr(0, effects.size() - 1)),
              Fails(absl::StatusCode::kDataLoss, "malformed"));
}

TEST(LimitsTest, ErrorsNameTheFieldAndTheLimit) {
  constexpr auto kInvalid = absl::StatusCode::kInvalidArgument;
  EXPECT_EQ(CheckBytes("payload", kMaxPayloadBytes, kMaxPayloadBytes), absl::OkStatus());
  EXPECT_THAT(CheckBytes("payload", kMaxPayloadBytes + 1, kMaxPayloadBytes),
              Fails(kInvalid, "payload is 1.1 MiB; the limit is 1 MiB"));
  EXPECT_THAT(CheckKey("board", ""), Fails(kInvalid, "board is empty"));
  EXPECT_THAT(CheckKey("key", "\xff"), Fails(kInvalid, "UTF-8"));
  EXPECT_THAT(CheckKey("key", std::string(513, 'k')), Fails(kInvalid, "the limit is 512 bytes"));
  EXPECT_THAT(PageSize("n", -1, 10), Fails(kInvalid, "n is -1"));
  EXPECT_EQ(*PageSize("n", 5000, 10), 1000);
}

}  // namespace
}  // namespace rung
