// Random arguments and commands for sets, sorted sets and keys, over few enough names that they
// keep meeting: in ties, in wrong types, and in destinations that are also sources.
#pragma once

#include <chrono>
#include <cmath>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "core/keys/commands.h"
#include "core/members/combine.h"
#include "core/members/commands.h"
#include "core/set/commands.h"
#include "core/sorted_set/commands.h"

namespace rung {

class RandomArguments {
 public:
  static constexpr std::string_view kKeys[] = {"k0", "k1", "k2", "k3", "k4", "k5"};

  explicit RandomArguments(std::mt19937_64& random) : random_(random) {}

  // Both ends are included.
  int64_t Between(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(random_() % (high - low + 1));
  }
  bool OneIn(int times) { return Between(1, times) == 1; }

  std::string_view Key() { return kKeys[random_() % std::size(kKeys)]; }
  std::vector<std::string_view> Keys() {
    std::vector<std::string_view> keys(Between(1, 3));
    for (std::string_view& key : keys) key = Key();
    return keys;
  }

  // A few are empty, binary, or too long for a ziplist.
  std::string_view Member() {
    static const std::vector<std::string> kMembers = [] {
      std::vector<std::string> members = {"", std::string("\0\xff", 2), std::string(65, 'x')};
      while (members.size() < 300) members.push_back("m" + std::to_string(members.size()));
      return members;
    }();
    return kMembers[random_() % kMembers.size()];
  }
  std::vector<std::string_view> Members() {
    std::vector<std::string_view> members(Between(1, OneIn(8) ? 150 : 10));
    for (std::string_view& member : members) member = Member();
    return members;
  }

  double Score() {
    if (OneIn(50)) return OneIn(2) ? HUGE_VAL : -HUGE_VAL;
    return static_cast<double>(Between(-20, 20)) / 4;
  }
  std::vector<ScoredMember> ScoredMembers() {
    std::vector<ScoredMember> members;
    for (const std::string_view member : Members()) members.push_back({member, Score()});
    return members;
  }

  Condition ValidCondition() {
    if (OneIn(2)) return {};
    if (OneIn(5)) return {.if_absent = true};
    const int64_t comparison = Between(0, 2);
    return {.if_present = OneIn(3), .if_greater = comparison == 1, .if_less = comparison == 2};
  }
  MemberRange Range() {
    if (OneIn(2)) return ByRank{Between(-30, 30), Between(-30, 30)};
    return ByScore{{Score(), OneIn(2)}, {Score(), OneIn(2)}};
  }
  Combination AnyCombination() { return static_cast<Combination>(Between(0, 2)); }

 private:
  std::mt19937_64& random_;
};

// Runs one write on the keys k0 to k5. It may be refused. Expiries are up to two seconds away.
inline void RunRandomSetCommand(Keyspace& keyspace, std::mt19937_64& random) {
  RandomArguments any(random);
  const auto run = [&](const auto& command) { Execute(command, keyspace).IgnoreError(); };
  const std::string_view key = any.Key();
  switch (any.Between(0, 22)) {
    case 0:
      return run(RemoveMembers<Set>{key, any.Members()});
    case 1:
      return run(SetPop{key, any.Between(0, 5)});
    case 2:
      return run(SetMove{key, any.Key(), any.Member()});
    case 3:
      return run(Combine<Set>{
          .combination = any.AnyCombination(), .keys = any.Keys(), .destination = key});
    case 4:
      return run(SortedSetIncrement{key, any.Member(), any.Score(), any.ValidCondition()});
    case 5:
      return run(RemoveMembers<SortedSet>{key, any.Members()});
    case 6:
      return run(SortedSetRemoveRange{key, any.Range()});
    case 7:
      return run(SortedSetPop{any.Keys(), any.OneIn(2), any.Between(0, 5)});
    case 8:
      return run(SortedSetRange{.key = any.Key(), .range = any.Range(), .destination = key});
    case 9:
      return run(Combine<SortedSet>{
          .combination = any.AnyCombination(), .keys = any.Keys(), .destination = key});
    case 10:
      return run(RenameKey{key, any.Key()});
    case 11:
      return run(DeleteKeys{{key}});
    case 12:
      return run(ExpireKey{key, std::chrono::milliseconds(any.Between(-100, 2000))});
    case 13:
      return run(ExpireKey{key, ExpireKey::Never{}});
    default:
      if (any.OneIn(3)) return run(SetAdd{key, any.Members()});
      return run(SortedSetAdd{key, any.ScoredMembers(), any.ValidCondition()});
  }
}

}  // namespace rung
