#include "core/container/fifo_table.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <random>
#include <string>
#include <utility>

namespace rung {
namespace {

TEST(FifoTableTest, AgreesWithAListInOrderOfArrival) {
  std::mt19937_64 random(1);
  FifoTable table;
  std::deque<std::pair<std::string, std::string>> model;
  for (int step = 0; step < 6000; ++step) {
    std::string key = std::to_string(random() % 400);
    if (random() % 4 == 0 && !model.empty()) key = model.front().first;
    const auto found = std::ranges::find(model, key, &decltype(model)::value_type::first);
    ASSERT_EQ(table.Find(key), found == model.end() ? std::nullopt : std::optional(found->second));
    if (found != model.end()) model.erase(found);
    if (random() % 3 == 0 || step % 2000 > 1700) {
      table.Erase(key);
    } else {
      const size_t length = random() % 100 == 0 ? 40'000 : random() % 300;
      model.emplace_back(key, std::string(length, static_cast<char>(random() % 3)));
      table.Put(key, model.back().second, SteadyTime(Duration(step / 200)));
    }
    ASSERT_EQ(table.size(), model.size());
    if (!model.empty()) ASSERT_EQ(table.OldestKey(), model.front().first);
    if (step % 100 != 0) continue;

    decltype(model) scanned;
    uint64_t cursor = 0;
    do {
      cursor = table.Scan(cursor, [&](std::string_view name, std::string_view value) {
        scanned.emplace_back(name, value);
        return random() % 8 != 0;
      });
    } while (cursor != 0);
    ASSERT_TRUE(scanned == model);
  }
}

TEST(FifoTableTest, GivesItsBlocksBackAsTheyEmpty) {
  FifoTable table;
  const std::string value(80, 'v');
  for (int i = 0; i < 20'000; ++i) table.Put(std::to_string(100'000 + i), value, SteadyTime());
  EXPECT_LT(table.bytes(), table.size() * 100);
  while (table.size() > 0) table.Erase(std::string(table.OldestKey()));
  EXPECT_LT(table.bytes(), 4096);
  EXPECT_EQ(table.oldest_deadline(), SteadyTime::max());
}

}  // namespace
}  // namespace rung
