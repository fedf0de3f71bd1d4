#include "core/keyspace/snapshot.h"

#include <random>
#include <string>

#include "core/board/scores/score_commands.h"
#include "core/set/set.h"
#include "core/sorted_set/sorted_set.h"
#include "tests/core/keyspace_fixture.h"

namespace rung {
namespace {

void ChangeAnything(Keyspace& keyspace, std::mt19937_64& random) {
  const auto any = [&](int of) { return std::to_string(random() % of); };
  const std::string name = any(6);
  Value* value = keyspace.FindAny(name);
  const uint64_t roll = random() % 100;
  if (value != nullptr && roll < 2) {
    keyspace.Drop(*value);
  } else if (value != nullptr && roll < 8) {
    keyspace.Rename(*value, any(8));
  } else if (value != nullptr && roll < 14) {
    const WallTime later = keyspace.now().wall + Duration(1 + random() % 100);
    keyspace.SetExpiry(*value, roll % 2 == 0 ? std::optional(later) : std::nullopt);
  } else if (value == nullptr ? roll % 2 == 0 : value->type() == ValueType::kSet) {
    Set& set = *keyspace.FindOrCreate<Set>(name).value();
    roll < 40 ? set.Erase(any(20)) : set.Insert(any(20));
  } else {
    SortedSet& set = *keyspace.FindOrCreate<SortedSet>(name).value();
    roll < 40 ? set.Erase(any(20)) : set.Put(any(20), static_cast<double>(random() % 5));
  }
  keyspace.Settle();
}

TEST(SnapshotTest, SlicesInterleavedWithLiveEffectsRebuildTheKeyspace) {
  for (uint64_t seed = 0; seed < 150; ++seed) {
    std::mt19937_64 random(seed);
    Keyspace keyspace({.ziplist = {.max_entries = 3}});
    for (int i = 0; i < 200; ++i) ChangeAnything(keyspace, random);

    keyspace.journal().set_enabled(true);
    std::string& log = keyspace.journal().buffer();
    for (Snapshot snapshot(keyspace); !snapshot.finished();) {
      for (uint64_t i = random() % 5; i > 0; --i) ChangeAnything(keyspace, random);
      snapshot.Next(1 + random() % 30, log);
    }

    Keyspace loaded;
    ASSERT_EQ(loaded.Replay(log), absl::OkStatus());
    ASSERT_EQ(RowsOf(loaded), RowsOf(keyspace)) << "seed " << seed;
  }
}

TEST(SnapshotTest, ALargeKeyIsSizedBeforeItsMembersAreLoaded) {
  constexpr int kMembers = 5000;
  for (const bool board : {false, true}) {
    Keyspace keyspace;
    if (!board) keyspace.Create<SortedSet>("k");
    for (int i = 0; i < kMembers; ++i) {
      ASSERT_TRUE(Execute(AddScore{"k", std::to_string(i), 1.0 * i}, keyspace).ok());
    }
    Keyspace loaded;
    for (Snapshot snapshot(keyspace); !snapshot.finished();) {
      std::string slice;
      snapshot.Next(1000, slice);
      ASSERT_EQ(loaded.Replay(slice), absl::OkStatus());
      EXPECT_GT(loaded.FindAny("k")->bytes(), kMembers * sizeof(uint32_t));
    }
    EXPECT_TRUE(RowsOf(loaded) == RowsOf(keyspace));
    const Census::OfType& totals = loaded.census().of(loaded.FindAny("k")->type());
    EXPECT_THAT(totals.keys, testing::ElementsAre(0, 1, 0));
    EXPECT_EQ(totals.members, kMembers);
  }
}

}  // namespace
}  // namespace rung
