#include <chrono>
#include <random>

#include "absl/strings/str_join.h"
#include "tests/core/board/board_fixture.h"
#include "tests/core/board/board_model.h"
#include "tests/core/board/random_commands.h"

namespace rung {
namespace {

using Lines = std::vector<std::string>;

template <typename Entry>
std::string Line(const Entry& entry, int64_t rank) {
  return absl::StrFormat("%d %s %g (%s) %s", rank, entry.member, entry.score,
                         absl::StrJoin(entry.tiebreakers, ","), entry.metadata);
}

Lines LinesOf(const EntryPage& page) {
  Lines lines;
  for (const BoardEntry& entry : page.entries) lines.push_back(Line(entry, entry.rank));
  return lines;
}

// The parameter is the seed. Small ziplists make boards cross from one encoding to the other.
class BoardModelTest : public BoardTest, public testing::WithParamInterface<int> {
 protected:
  BoardModelTest() : BoardTest({.ziplist = {.max_entries = GetParam() % 2 == 0 ? 128U : 3U}}) {
    model_.now = kTestStart.wall;
  }

  template <Command C>
  void RunBoth(const C& command) {
    const absl::StatusOr<typename C::Result> result = Try(command);
    const BoardModel before = model_;
    ASSERT_EQ(result.ok(), model_.Apply(command)) << InfoOf(command).name << " " << result.status();
    if constexpr (std::is_same_v<C, AddScore>) {
      if (result.ok()) CheckReply(command, *result, before);
    }
    model_.Settle();
  }

  void CheckReply(const AddScore& add, const AddScore::Result& reply, BoardModel before) {
    const auto line_in = [&](BoardModel& model) -> std::pair<std::string, int64_t> {
      ModelBoard& board = model.boards[std::string(add.board)];
      const ModelSeason& season = *board.Find(add.season);
      const auto found = season.entries.find(add.member);
      if (found == season.entries.end()) return {};
      return {Line(found->second, 0), board.RankAmong(board.Visible(season), found->second)};
    };
    const auto [old_line, old_rank] = line_in(before);
    const auto [line, rank] = line_in(model_);
    EXPECT_EQ(Line(reply.entry, 0), line);
    EXPECT_EQ(reply.entry.rank, rank);
    EXPECT_EQ(reply.previous_rank, old_rank);
    EXPECT_EQ(reply.changed, line != old_line);
    EXPECT_EQ(reply.hidden, model_.Find(add.board)->hidden.contains(add.member));
  }

  void CheckBoard(std::string_view name) {
    const ModelBoard* board = model_.Find(name);
    const absl::StatusOr<ListSeasons::Result> listed = Try(ListSeasons{name});
    ASSERT_EQ(listed.ok(), board != nullptr);
    if (board == nullptr) return;
    EXPECT_TRUE(Do(GetBoard{name}).settings == board->settings);
    EXPECT_THAT(Do(ListHiddenMembers{name}).members, ElementsAreArray(board->hidden));
    if (!board->settings.seasons) return CheckSeason(name, "", *board, board->seasons[0]);

    ASSERT_EQ(listed->seasons.size(), board->seasons.size());
    const size_t age = random_() % board->seasons.size();
    const SeasonInfo& info = listed->seasons[age].season;
    EXPECT_EQ(info.end, board->seasons[age].end);
    EXPECT_EQ(info.state == SeasonState::kClosed, board->seasons[age].closed);
    CheckSeason(name, info.id, *board, board->seasons[age]);
  }

  void CheckSeason(std::string_view name, std::string_view id, const ModelBoard& board,
                   const ModelSeason& season) {
    const std::vector<ModelEntry> visible = board.Visible(season);
    const int64_t start_rank = 1 + random_() % 8;
    Lines all;
    Lines from_rank;
    for (const ModelEntry& entry : visible) {
      const int64_t rank = board.RankAmong(visible, entry);
      all.push_back(Line(entry, rank));
      if (rank >= start_rank) from_rank.push_back(all.back());
    }
    EXPECT_EQ(ReadInPages(name, id), all);
    EXPECT_EQ(LinesOf(Do(TopN{name, 100, "", start_rank, id})), from_rank);
    if (visible.empty()) return;

    const size_t position = random_() % visible.size();
    const RankMember::Result ranked = Do(RankMember{name, visible[position].member, id});
    EXPECT_EQ(Line(ranked.entry, ranked.entry.rank), all[position]);
    const size_t ahead = std::ranges::count_if(visible, [&](const ModelEntry& other) {
      const bool ordinal = board.settings.rank_style == RankStyle::kOrdinal;
      return ordinal ? board.Precedes(other, visible[position])
                     : board.Beats(other, visible[position]);
    });
    EXPECT_DOUBLE_EQ(ranked.percentile, 100.0 * (all.size() - ahead) / all.size());

    const Lines window = LinesOf(Do(Around{name, visible[position].member, 3, id}));
    EXPECT_EQ(window.size(), std::min<size_t>(3, all.size()));
    EXPECT_THAT(window, testing::Contains(all[position]));
    EXPECT_TRUE(std::search(all.begin(), all.end(), window.begin(), window.end()) != all.end());
    CheckGroup(name, id, board, visible);
  }

  void CheckGroup(std::string_view name, std::string_view id, const ModelBoard& board,
                  const std::vector<ModelEntry>& visible) {
    std::vector<ModelEntry> group;
    std::ranges::sample(visible, std::back_inserter(group), 4, random_);
    RankAmong among{.board = name, .members = {"a stranger"}, .season = id};
    for (const ModelEntry& entry : group) among.members.push_back(entry.member);
    std::ranges::shuffle(among.members, random_);

    const EntryPage page = Do(among);
    ASSERT_EQ(page.entries.size(), group.size());
    for (size_t i = 0; i < group.size(); ++i) {
      const BoardEntry& entry = page.entries[i];
      EXPECT_EQ(Line(entry, entry.rank), Line(group[i], board.RankAmong(visible, group[i])));
      EXPECT_EQ(entry.group_rank, board.RankAmong(group, group[i]));
    }
  }

  Lines ReadInPages(std::string_view name, std::string_view id) {
    Lines lines;
    EntryPage page;
    do {
      page = Do(TopN{name, static_cast<int64_t>(1 + random_() % 4), page.next_page_token, 0, id});
      std::ranges::copy(LinesOf(page), std::back_inserter(lines));
    } while (!page.next_page_token.empty());
    return lines;
  }

  void PassTime() {
    const Duration span = std::chrono::seconds(random_() % (random_() % 4 == 0 ? 400'000 : 10));
    if (random_() % 3 == 0) {
      Restart(span);
      Advance({});
    } else {
      Advance(span);
    }
    model_.now += span;
    model_.Settle();
  }

  std::mt19937_64 random_{static_cast<uint64_t>(GetParam())};
  BoardModel model_;
};

TEST_P(BoardModelTest, EveryReadAgreesWithTheModel) {
  RandomBoardCommands commands(random_);
  for (int step = 0; step < 1000 && !HasFailure(); ++step) {
    SCOPED_TRACE(step);
    commands.Next([&](const auto& command) { RunBoth(command); });
    if (random_() % 20 == 0) PassTime();
    CheckBoard(RandomBoardCommands::kBoards[random_() % RandomBoardCommands::kBoards.size()]);
  }
  const ListTasks closes{.queue = RandomBoardCommands::kCloseQueue, .page_size = 1000};
  EXPECT_EQ(Do(closes).tasks.size(), model_.tasks);
  EXPECT_GT(model_.tasks, 0);
}

TEST_P(BoardModelTest, ACheckpointTakenAmidWritesRebuildsTheBoards) {
  for (int round = 0; round < 30; ++round) {
    for (int i = 0; i < 60; ++i) RunRandomBoardCommand(keyspace(), random_);
    const std::string& journal = keyspace().journal().buffer();
    std::string log;
    for (Snapshot snapshot(keyspace()); !snapshot.finished();) {
      snapshot.Next(40, log);
      const size_t copied = journal.size();
      for (int i = 0; i < 3; ++i) RunRandomBoardCommand(keyspace(), random_);
      Advance(std::chrono::minutes(random_() % 200));
      log += journal.substr(copied);
    }
    Keyspace loaded;
    loaded.set_now(keyspace().now());
    ASSERT_EQ(loaded.Replay(log), absl::OkStatus());
    ASSERT_TRUE(RowsOf(loaded) == RowsOf(keyspace()));
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, BoardModelTest, testing::Range(0, 6));

}  // namespace
}  // namespace rung
