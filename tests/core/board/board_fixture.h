#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_format.h"
#include "core/board/groups/league_commands.h"
#include "core/board/groups/team_commands.h"
#include "core/board/management/board_commands.h"
#include "core/board/management/template_commands.h"
#include "core/board/moderation/member_commands.h"
#include "core/board/moderation/moderation_commands.h"
#include "core/board/scores/read_commands.h"
#include "core/board/scores/score_commands.h"
#include "core/queue/tasks/lease_commands.h"
#include "core/queue/tasks/task_commands.h"
#include "tests/core/keyspace_fixture.h"

namespace rung {

using absl::StatusCode;
using testing::ElementsAre;
using testing::ElementsAreArray;
using testing::IsEmpty;

inline std::vector<std::string> Names(const EntryPage& page) {
  std::vector<std::string> names;
  for (const BoardEntry& entry : page.entries) names.push_back(entry.member);
  return names;
}

inline std::vector<int64_t> Ranks(const EntryPage& page) {
  std::vector<int64_t> ranks;
  for (const BoardEntry& entry : page.entries) ranks.push_back(entry.rank);
  return ranks;
}

// As "mia 10".
inline std::vector<std::string> Scores(const std::vector<BoardEntry>& entries) {
  std::vector<std::string> lines;
  lines.reserve(entries.size());
  for (const BoardEntry& entry : entries) {
    lines.push_back(absl::StrFormat("%s %.15g", entry.member, entry.score));
  }
  return lines;
}

// Works on one board, named "b".
class BoardTest : public KeyspaceTest {
 protected:
  using KeyspaceTest::KeyspaceTest;

  // Runs every slice.
  template <Command C>
  absl::StatusOr<typename C::Result> TryWhole(C command) {
    absl::StatusOr<typename C::Result> result = Try(command);
    if constexpr (requires { command.Continue(*result); }) {
      while (result.ok() && command.Continue(*result)) result = Try(command);
    }
    return result;
  }
  template <Command C>
  typename C::Result DoWhole(const C& command) {
    return TryWhole(command).value();
  }

  void Create(const BoardSettings& settings) { Do(CreateBoard{"b", settings}); }
  absl::StatusOr<BoardSummary> Update(const BoardSettings& settings) {
    return TryWhole(UpdateBoard{"b", [&](const BoardSettings&) { return settings; }});
  }

  AddScore::Result Submit(std::string_view member, double score,
                          const std::vector<int64_t>& tiebreakers = {}) {
    return Do(AddScore{.board = "b", .member = member, .score = score, .tiebreakers = tiebreakers});
  }
  static AddScore Increment(std::string_view member, double by) {
    return {"b", member, by, ScoreMode::kIncrement};
  }
  // "p0" leads, then "p1", and so on.
  void Fill(int members) {
    for (int i = 0; i < members; ++i) Submit(absl::StrFormat("p%d", i), members - i);
  }

  std::vector<std::string> Top(std::string_view season = "") {
    return Names(Do(TopN{.board = "b", .n = 1000, .season = season}));
  }
  std::vector<std::string> ScoresIn(View view, std::string_view season = "") {
    return Scores(Do(TopN{.board = "b", .n = 1000, .season = season, .options = {view}}).entries);
  }
  BoardEntry EntryOf(std::string_view member) { return Do(RankMember{"b", member}).entry; }

  // Refused with `code`, and nothing is logged.
  template <Command C>
  void ExpectRefused(const C& command, StatusCode code, const std::string& text) {
    const size_t logged = keyspace().journal().buffer().size();
    EXPECT_THAT(Try(command).status(), Fails(code, text));
    EXPECT_EQ(keyspace().journal().buffer().size(), logged);
  }
};

}  // namespace rung
