#include "core/queue/lineup/task_index.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <set>
#include <vector>

namespace rung {
namespace {

// An index beside a std::set. The parameter is how far ahead of the clock a task may be due.
class TaskIndexTest : public testing::TestWithParam<uint64_t> {
 protected:
  using Entry = TaskIndex::Entry;

  void InsertOne() {
    const Entry entry{++clock_ / 8 + random_() % GetParam(), clock_, static_cast<uint32_t>(clock_)};
    index_.Insert(entry);
    model_.insert(entry);
  }

  void EraseOne() {
    auto at = model_.lower_bound({AnyTime()});
    if (at == model_.end() || random_() % 2 == 0) at = model_.begin();
    index_.Erase(*at);
    model_.erase(at);
  }

  uint64_t AnyTime() { return random_() % (clock_ / 8 + GetParam() + 1); }

  void ExpectSameAsModel() {
    ASSERT_EQ(index_.size(), model_.size());
    EXPECT_TRUE(model_.empty() || index_.first() == *model_.begin());

    const uint64_t time = AnyTime();
    const auto later = model_.lower_bound({time + 1});
    const size_t count = std::distance(model_.begin(), later);
    EXPECT_EQ(index_.CountThrough(time), count);
    EXPECT_EQ(index_.CountThrough(time, 100), std::min<size_t>(count, 100));

    std::vector<Entry> expected(later, model_.end());
    expected.resize(std::min<size_t>(expected.size(), 300));
    std::vector<Entry> visited;
    index_.VisitFrom({time + 1}, [&](const Entry& entry) {
      visited.push_back(entry);
      return visited.size() < 300;
    });
    EXPECT_TRUE(visited == expected);
  }

  std::mt19937_64 random_{GetParam()};
  uint64_t clock_ = 0;
  TaskIndex index_;
  std::set<Entry> model_;
};

TEST_P(TaskIndexTest, AgreesWithASetAsItGrowsAndEmpties) {
  for (const uint64_t inserts_in_ten : {8, 5, 1, 7, 0}) {
    for (int step = 0; step < 5'000; ++step) {
      if (random_() % 10 < inserts_in_ten) {
        InsertOne();
      } else if (!model_.empty()) {
        EraseOne();
      }
      if (step % 25 == 0) ExpectSameAsModel();
    }
  }
  EXPECT_TRUE(index_.empty());
  EXPECT_EQ(index_.bytes(), 0);
}

TEST_P(TaskIndexTest, MemoryFollowsSizeDownwards) {
  while (model_.size() < 10'000) InsertOne();
  EXPECT_EQ(index_.encoding(), Encoding::kBtree);
  const size_t full = index_.bytes();
  for (const Entry& entry : model_) {
    if (entry.sequence % 100 != 0) index_.Erase(entry);
  }
  EXPECT_LT(index_.bytes(), full / 15);
}

INSTANTIATE_TEST_SUITE_P(Spreads, TaskIndexTest, testing::Values(1, 30, 100'000));

}  // namespace
}  // namespace rung
