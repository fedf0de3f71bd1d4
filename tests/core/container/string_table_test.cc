#include "core/container/string_table.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>
#include <random>
#include <set>
#include <string>

#include "core/container/member_set.h"

namespace rung {
namespace {

// Of many lengths, those too long for a slot included.
std::string NumberedKey(size_t number) {
  return std::to_string(number) + std::string(number % 150, '.');
}

TEST(StringTableTest, AgreesWithAMapAsItGrowsAndShrinks) {
  std::mt19937_64 random(7);
  StringTable<std::string> table;
  std::map<std::string, std::string> model;
  for (const uint64_t percent_inserts : {90, 5, 60, 0}) {
    for (int step = 0; step < 15'000; ++step) {
      const std::string key = NumberedKey(random() % 4000);
      if (random() % 100 < percent_inserts) {
        table[key] = model[key] = NumberedKey(step);
      } else {
        ASSERT_EQ(table.Erase(key), model.erase(key) == 1);
      }
    }
    ASSERT_EQ(table.size(), model.size());
    std::map<std::string, std::string> listed;
    for (size_t position = 0; position < table.size(); ++position) {
      const std::string_view key = table.key(table.HandleAt(position));
      listed.emplace(key, *table.Find(key));
    }
    ASSERT_TRUE(listed == model);
  }
}

TEST(StringTableTest, AScanSeesEachLastingEntryOnceWhileTheTableSplitsAndMerges) {
  StringTable<int> table;
  for (int i = 0; i < 500; ++i) table["lasting " + std::to_string(i)] = 1;
  std::multiset<std::string> seen;
  uint64_t cursor = 0;
  bool growing = true;
  do {
    int wanted = 60;
    cursor = table.Scan(cursor, [&](std::string_view key, int lasting) {
      if (lasting == 1) seen.emplace(key);
      return --wanted > 0;
    });
    for (int i = 0; i < 2000; ++i) {
      growing ? table.Insert(std::to_string(i)).second : table.Erase(std::to_string(i));
    }
    growing = !growing;
  } while (cursor != 0);
  EXPECT_EQ(seen.size(), 500);
  EXPECT_EQ(std::set(seen.begin(), seen.end()).size(), 500);
}

TEST(StringTableTest, AgreesWithASetAroundTheSizeAtWhichItGetsAnIndex) {
  std::mt19937_64 random(3);
  for (int round = 0; round < 200; ++round) {
    StringTable<int> table;
    std::multiset<std::string> model;
    for (int step = 0; step < 80; ++step) {
      const std::string key(random() % 16 * 5, 'x');
      const bool present = model.erase(key) == 1;
      if (random() % 100 < (step < 40 ? 70 : 10)) {
        ASSERT_EQ(table.Insert(key).second, !present);
        model.insert(key);
      } else {
        ASSERT_EQ(table.Erase(key), present);
      }
      std::multiset<std::string> scanned;
      for (uint64_t cursor = 0; scanned.empty() != model.empty() || cursor != 0;) {
        cursor = table.Scan(cursor, [&](std::string_view each, int) {
          scanned.emplace(each);
          return false;
        });
      }
      ASSERT_EQ(scanned, model);
    }
  }
}

TEST(StringTableTest, ASweepMissesNoLastingEntryWhileOthersComeAndGo) {
  std::mt19937_64 random(5);
  StringTable<bool> table;
  for (int i = 0; i < 20'000; ++i) table[NumberedKey(i)] = i % 4 == 0;
  std::set<std::string> seen;
  uint64_t cursor = 0;
  do {
    uint64_t wanted = 1 + random() % 100;
    cursor = table.Sweep(cursor, [&](std::string_view key, bool lasting) {
      if (lasting) seen.emplace(key);
      return --wanted > 0;
    });
    for (int change = 0; change < 100; ++change) {
      const std::string key = NumberedKey(random() % 5000 * 4 + 1 + random() % 3);
      random() % 4 == 0 ? table.Insert(key).second : table.Erase(key);
    }
  } while (cursor != 0);
  EXPECT_EQ(seen.size(), 5000);
}

TEST(MemberSetTest, KeepsItsMembersAcrossTheConversion) {
  MemberSet set;
  std::set<std::string> model;
  for (int i = 0; i < 200; ++i) {
    const std::string member = std::to_string(i * 37 % 200);
    EXPECT_TRUE(set.Insert(member));
    EXPECT_FALSE(set.Insert(member));
    model.insert(member);
    EXPECT_EQ(set.encoding(), i < 128 ? Encoding::kZiplist : Encoding::kHashtable);

    std::set<std::string> picked;
    for (size_t position = 0; position < set.size(); ++position) picked.emplace(set.At(position));
    ASSERT_TRUE(picked == model);
  }
  EXPECT_TRUE(set.Erase("37"));
  EXPECT_FALSE(set.Contains("37"));
}

}  // namespace
}  // namespace rung
