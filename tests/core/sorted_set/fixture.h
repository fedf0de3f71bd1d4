#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/keys/commands.h"
#include "core/members/combine.h"
#include "core/members/commands.h"
#include "core/set/commands.h"
#include "core/sorted_set/commands.h"
#include "tests/core/keyspace_fixture.h"

namespace rung {

using Names = std::vector<std::string>;
using Scores = std::vector<std::pair<std::string, double>>;

inline Names NamesIn(const MemberList& list) {
  Names names;
  for (const ScoredMember item : list) names.emplace_back(item.member);
  return names;
}

inline Scores ScoresIn(const MemberList& list) {
  Scores scores;
  for (const auto [member, score] : list) scores.emplace_back(member, score);
  return scores;
}

// Runs each test twice: with the usual limits, and with limits that allow no ziplist at all.
class BothEncodingsTest : public KeyspaceTest, public testing::WithParamInterface<size_t> {
 protected:
  BothEncodingsTest() : KeyspaceTest({.ziplist = {.max_entries = GetParam()}}) {}

  SortedSetAdd::Result Zadd(std::string_view key, absl::Span<const ScoredMember> members,
                            Condition condition = {}) {
    return Do(SortedSetAdd{key, members, condition});
  }
  size_t Sadd(std::string_view key, absl::Span<const std::string_view> members) {
    return Do(SetAdd{key, members});
  }
  // The members m0, m1 and so on, scored by their number.
  void ZaddNumbered(std::string_view key, int count) {
    for (int i = 0; i < count; ++i) Zadd(key, {{"m" + std::to_string(i), static_cast<double>(i)}});
  }

  Scores ScoresOf(std::string_view key) { return ScoresIn(Do(SortedSetRange{key}).members); }
  Names MembersOf(std::string_view key) { return NamesIn(Do(SetMembers{key})); }
  bool Exists(std::string_view key) { return Do(CountKeys{{key}}) == 1; }
};

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a class name.
#define RUNG_IN_BOTH_ENCODINGS(Suite)                                      \
  class Suite : public BothEncodingsTest {};                               \
  INSTANTIATE_TEST_SUITE_P(ZiplistEntries, Suite, testing::Values(128, 0), \
                           testing::PrintToStringParamName())
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace rung
