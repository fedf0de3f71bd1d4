// Holds the commands to a model made of maps and sorting, over seeded random histories.
#include <algorithm>
#include <cmath>
#include <map>

#include "tests/core/sorted_set/fixture.h"
#include "tests/core/sorted_set/random_commands.h"

namespace rung {
namespace {

using ModelSet = std::map<std::string, double, std::less<>>;

Scores InOrder(const ModelSet& set, bool reverse = false) {
  Scores items(set.begin(), set.end());
  std::stable_sort(items.begin(), items.end(),
                   [](const auto& a, const auto& b) { return a.second < b.second; });
  if (reverse) std::reverse(items.begin(), items.end());
  return items;
}

Scores InRange(const ModelSet& set, const MemberRange& range, bool reverse = false) {
  const auto size = static_cast<int64_t>(set.size());
  const auto holds = [&](int64_t rank, double score) {
    if (const auto* by = std::get_if<ByRank>(&range)) {
      return (by->start < 0 ? rank - size : rank) >= by->start &&
             (by->stop < 0 ? rank - size : rank) <= by->stop;
    }
    const auto& [min, max] = std::get<ByScore>(range);
    return (min.exclusive ? score > min.score : score >= min.score) &&
           (max.exclusive ? score < max.score : score <= max.score);
  };
  Scores selected;
  int64_t rank = 0;
  for (const auto& item : InOrder(set, reverse)) {
    if (holds(rank++, item.second)) selected.push_back(item);
  }
  return selected;
}

// Takes the greatest score, which does not depend on the order of the inputs.
ModelSet Combined(Combination combination, const ModelSet& first, const ModelSet& second) {
  const bool unite = combination == Combination::kUnion;
  ModelSet result = unite ? second : ModelSet{};
  for (const auto& [member, score] : first) {
    const auto other = second.find(member);
    if (other == second.end()) {
      if (combination != Combination::kIntersection) result[member] = score;
    } else if (combination != Combination::kDifference) {
      result[member] = std::max(score, other->second);
    }
  }
  return result;
}

class ModelTest : public BothEncodingsTest {
 protected:
  // Reads every page of a listing.
  template <typename Listing>
  Scores Paged(Listing listing) {
    listing.page_size = any_.Between(1, 60);
    Scores all;
    size_t count = 0;
    std::string token;
    do {
      const MemberPage page = Do(listing);
      for (const auto& item : ScoresIn(page.members)) all.push_back(item);
      listing.page_token = token = page.next_page_token;
      count = page.count;
    } while (!token.empty());
    EXPECT_EQ(count, all.size());
    return all;
  }

  void Add(std::string_view key) {
    const std::vector<ScoredMember> members = any_.ScoredMembers();
    const Condition when = any_.ValidCondition();
    ModelSet& set = model_[key];
    SortedSetAdd::Result expected;
    for (const auto& [member, score] : members) {
      const auto old = set.find(member);
      if (old == set.end()) {
        if (!when.if_present) expected.added += set.emplace(member, score).second;
      } else if (!when.if_absent && ((score > old->second && !when.if_less) ||
                                     (score < old->second && !when.if_greater))) {
        old->second = score;
        ++expected.updated;
      }
    }
    const SortedSetAdd::Result result = Zadd(key, members, when);
    EXPECT_EQ(result.added, expected.added);
    EXPECT_EQ(result.updated, expected.updated);
  }

  void Remove(std::string_view key) {
    const std::vector<std::string_view> members = any_.Members();
    size_t removed = 0;
    for (const std::string_view member : members) removed += model_[key].erase(std::string(member));
    EXPECT_EQ(Do(RemoveMembers<SortedSet>{key, members}), removed);
  }

  void RemoveRange(std::string_view key) {
    const MemberRange range = any_.Range();
    const Scores doomed = InRange(model_[key], range);
    for (const auto& item : doomed) model_[key].erase(item.first);
    EXPECT_EQ(Do(SortedSetCount{key, range}), doomed.size());
    EXPECT_EQ(Do(SortedSetRemoveRange{key, range}), doomed.size());
  }

  void Pop(std::string_view key) {
    const bool max = any_.OneIn(2);
    const int64_t count = any_.Between(1, 5);
    const Scores popped = InRange(model_[key], ByRank{0, count - 1}, max);
    for (const auto& item : popped) model_[key].erase(item.first);
    EXPECT_EQ(ScoresIn(Do(SortedSetPop{{key}, max, count}).members), popped);
  }

  void Rank(std::string_view key) {
    const bool reverse = any_.OneIn(2);
    size_t rank = 0;
    for (const auto& [member, score] : InOrder(model_[key], reverse)) {
      const SortedSetRank::Place place = Do(SortedSetRank{key, member, reverse}).value();
      EXPECT_EQ(std::pair(place.rank, place.score), std::pair(rank++, score));
    }
  }

  void Range(std::string_view key) {
    SortedSetRange range{key, any_.Range(), any_.OneIn(2), any_.Between(0, 4),
                         any_.Between(0, 150)};
    Scores expected = InRange(model_[key], range.range, range.reverse);
    expected.erase(expected.begin(),
                   expected.begin() + std::min(range.offset, std::ssize(expected)));
    expected.resize(std::min(range.limit, std::ssize(expected)));
    EXPECT_EQ(Paged(range), expected);
    if (!any_.OneIn(4)) return;
    range.destination = any_.Key();
    model_[*range.destination] = {expected.begin(), expected.end()};
    EXPECT_EQ(Do(range).count, expected.size());
  }

  void CombineWith(std::string_view key) {
    const std::string_view keys[] = {key, any_.Key()};
    Combine<SortedSet> combine{any_.AnyCombination(), keys, {}, Aggregate::kMax};
    const ModelSet expected = Combined(combine.combination, model_[key], model_[keys[1]]);
    EXPECT_EQ(Paged(combine), InOrder(expected));
    combine.destination = any_.Key();
    model_[*combine.destination] = expected;
    EXPECT_EQ(Do(combine).count, expected.size());
  }

  void ChangeSet(std::string_view key) {
    ModelSet& set = model_[key];
    const std::vector<std::string_view> members = any_.Members();
    size_t changed = 0;
    if (any_.OneIn(3)) {
      for (const std::string_view member : members) changed += set.erase(std::string(member));
      EXPECT_EQ(Do(RemoveMembers<Set>{key, members}), changed);
    } else {
      for (const std::string_view member : members) changed += set.emplace(member, 1).second;
      EXPECT_EQ(Sadd(key, members), changed);
    }
    for (const std::string& member : NamesIn(Do(SetPop{key, any_.Between(0, 2)}))) {
      EXPECT_EQ(set.erase(member), 1);
    }
    const std::string_view to = any_.Key();
    const bool moved = set.erase(std::string(members[0])) == 1;
    if (moved) model_[to].emplace(members[0], 1);
    EXPECT_EQ(Do(SetMove{key, to, members[0]}), moved);
  }

  void CombineSets(std::string_view key) {
    const std::string_view keys[] = {key, any_.Key()};
    Combine<Set> combine{any_.AnyCombination(), keys};
    const ModelSet expected = Combined(combine.combination, model_[key], model_[keys[1]]);
    EXPECT_EQ(Paged(combine), InOrder(expected));
    combine.destination = any_.Key();
    model_[*combine.destination] = expected;
    EXPECT_EQ(Do(combine).count, expected.size());
  }

  template <typename T>
  void ExpectContents() {
    for (const auto& [key, set] : model_) {
      const Scores held = ScoresIn(Do(ScanMembers<T>{key}).members);
      EXPECT_EQ(ModelSet(held.begin(), held.end()), set) << key;
      EXPECT_EQ(Exists(key), !set.empty()) << key;
    }
  }

  std::mt19937_64 random_{GetParam() + 1};
  RandomArguments any_{random_};
  std::map<std::string_view, ModelSet> model_;
};

INSTANTIATE_TEST_SUITE_P(ZiplistEntries, ModelTest, testing::Values(128, 0),
                         testing::PrintToStringParamName());

TEST_P(ModelTest, SortedSetsAgreeWithTheModel) {
  for (int step = 0; step < 3000 && !HasFailure(); ++step) {
    const int64_t kind = any_.Between(0, 11);
    const std::string_view key = any_.Key();
    if (kind == 0) Remove(key);
    if (kind == 1) RemoveRange(key);
    if (kind == 2) Pop(key);
    if (kind == 3) Rank(key);
    if (kind == 4) CombineWith(key);
    if (kind == 5 || kind == 6) Range(key);
    if (kind >= 7) Add(key);
    if (step % 20 == 0) ExpectContents<SortedSet>();
    if (step % 500 == 499) Restart();
  }
}

TEST_P(ModelTest, SetsAgreeWithTheModel) {
  for (int step = 0; step < 2000 && !HasFailure(); ++step) {
    any_.OneIn(6) ? CombineSets(any_.Key()) : ChangeSet(any_.Key());
    if (step % 20 == 0) ExpectContents<Set>();
    if (step % 500 == 499) Restart();
  }
}

TEST_P(ModelTest, TheEffectsOfAnyHistoryRebuildItUnderOtherLimits) {
  Keyspace replica({.ziplist = {.max_entries = 7}});
  for (int step = 1; step <= 3000; ++step) {
    const size_t replayed = keyspace().journal().buffer().size();
    RunRandomSetCommand(keyspace(), random_);
    Advance(std::chrono::milliseconds(50));
    ASSERT_EQ(replica.Replay(keyspace().journal().buffer().substr(replayed)), absl::OkStatus());
    if (step % 100 == 0) {
      ASSERT_TRUE(RowsOf(replica) == RowsOf(keyspace())) << "at step " << step;
    }
  }
}

}  // namespace
}  // namespace rung
