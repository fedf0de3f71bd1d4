// Boards written in the plainest way, to hold the real ones to: lists, sorted when they are read.
#pragma once

#include <algorithm>
#include <deque>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "core/board/management/board_commands.h"
#include "core/board/moderation/moderation_commands.h"
#include "core/board/scores/score_commands.h"

namespace rung {

struct ModelEntry {
  std::string member;
  double score = 0;
  std::vector<int64_t> tiebreakers;
  std::string metadata;
  int arrival = 0;
};

struct ModelSeason {
  std::map<std::string, ModelEntry, std::less<>> entries;
  WallTime end = WallTime::max();
  bool closed = false;
  bool has_task = false;  // No task is ever finished here.
};

struct ModelBoard {
  // Whether `a` is better than `b` by score and tiebreakers alone.
  bool Beats(const ModelEntry& a, const ModelEntry& b) const {
    const Columns& columns = settings.columns;
    if (a.score != b.score) return (a.score < b.score) == (columns.score == Order::kAscending);
    for (size_t i = 0; i < a.tiebreakers.size(); ++i) {
      if (a.tiebreakers[i] == b.tiebreakers[i]) continue;
      return (a.tiebreakers[i] < b.tiebreakers[i]) == (columns.tiebreakers[i] == Order::kAscending);
    }
    return false;
  }
  bool Precedes(const ModelEntry& a, const ModelEntry& b) const {
    return Beats(a, b) || (!Beats(b, a) && a.arrival < b.arrival);
  }

  std::vector<ModelEntry> Visible(const ModelSeason& season) const {
    std::vector<ModelEntry> visible;
    for (const auto& [member, entry] : season.entries) {
      if (!hidden.contains(member)) visible.push_back(entry);
    }
    std::ranges::sort(visible, [&](const auto& a, const auto& b) { return Precedes(a, b); });
    return visible;
  }

  int64_t RankAmong(const std::vector<ModelEntry>& others, const ModelEntry& entry) const {
    std::multiset<std::pair<double, std::vector<int64_t>>> ahead;
    for (const ModelEntry& other : others) {
      const bool ordinal = settings.rank_style == RankStyle::kOrdinal;
      if (ordinal ? Precedes(other, entry) : Beats(other, entry)) {
        ahead.emplace(other.score, other.tiebreakers);
      }
    }
    const bool dense = settings.rank_style == RankStyle::kDense;
    return 1 + (dense ? std::set(ahead.begin(), ahead.end()).size() : ahead.size());
  }

  ModelSeason* Find(std::string_view season) {
    if (season.empty() || season == "current") return &seasons[0];
    return season == "previous" && seasons.size() > 1 ? &seasons[1] : nullptr;
  }

  BoardSettings settings;
  bool configured = false;
  std::deque<ModelSeason> seasons{1};  // Newest first.
  std::set<std::string, std::less<>> hidden;
};

// Each Apply returns whether the command is accepted.
struct BoardModel {
  bool Apply(const AddScore& add) { return Apply(AddScores{{add}}); }

  bool Apply(const AddScores& batch) {
    BoardModel next = *this;
    for (const AddScore& add : batch.scores) {
      if (!next.Add(next.boards[std::string(add.board)], add)) return false;
    }
    *this = next;
    return true;
  }

  bool Apply(const RemoveScore& remove) {
    ModelBoard* board = Find(remove.board);
    ModelSeason* season = board != nullptr ? board->Find(remove.season) : nullptr;
    return season != nullptr && season->entries.erase(std::string(remove.member)) > 0;
  }

  bool Apply(const SetHidden& set) {
    ModelBoard* board = Find(set.board);
    if (board == nullptr) return false;
    board->hidden.erase(std::string(set.member));
    if (set.hidden) board->hidden.emplace(set.member);
    return true;
  }

  bool Apply(const EraseMember& erase) {
    for (auto& [name, board] : boards) {
      board.hidden.erase(std::string(erase.member));
      for (ModelSeason& season : board.seasons) season.entries.erase(std::string(erase.member));
    }
    return true;
  }

  bool Apply(const CloseSeason& close) {
    ModelBoard* board = Find(close.board);
    if (board == nullptr || !board->settings.seasons) return false;
    const ModelSeason* season = board->Find(close.season);
    if (season == &board->seasons[0]) board->seasons[0].end = now;
    return season != nullptr;
  }

  bool Apply(const CreateBoard& create) {
    const ModelBoard* board = Find(create.board);
    if (board != nullptr && board->settings != create.settings) return false;
    Configure(boards[std::string(create.board)], create.settings);
    return true;
  }

  bool Apply(const UpdateBoard& update) {
    ModelBoard* board = Find(update.board);
    if (board == nullptr) return false;
    const BoardSettings next = update.edit(board->settings).value();
    if (next.columns != board->settings.columns) return false;
    if (board->settings.seasons && !next.seasons) return false;
    Configure(*board, next);
    return true;
  }

  bool Apply(const DeleteBoard& remove) { return boards.erase(std::string(remove.board)) > 0; }

  // After each command, and each move of the clock.
  void Settle() {
    std::erase_if(boards, [](const auto& named) {
      const ModelBoard& board = named.second;
      return !board.configured && board.seasons[0].entries.empty() && board.hidden.empty();
    });
    for (auto& [name, board] : boards) {
      if (!board.settings.seasons) continue;
      const SeasonSettings& rules = *board.settings.seasons;
      if (board.seasons[0].end <= now) board.seasons.push_front({.end = NextEnd(board.settings)});
      bool any_closed_now = false;
      for (size_t age = 1; age < board.seasons.size(); ++age) {
        ModelSeason& season = board.seasons[age];
        if (season.closed || season.end + rules.grace > now) continue;
        season.closed = any_closed_now = true;
        season.has_task = !rules.close_queue.empty();
        tasks += season.has_task;
      }
      if (!any_closed_now) continue;
      int closed = 0;
      for (auto season = board.seasons.begin(); season != board.seasons.end();) {
        const bool surplus = season->closed && ++closed > rules.keep && !season->has_task;
        season = surplus ? board.seasons.erase(season) : season + 1;
      }
    }
  }

  ModelBoard* Find(std::string_view name) {
    const auto found = boards.find(name);
    return found == boards.end() ? nullptr : &found->second;
  }

  WallTime NextEnd(const BoardSettings& settings) const {
    const bool timed = settings.seasons && settings.seasons->calendar;
    return timed ? settings.seasons->calendar->Next(now) : WallTime::max();
  }

  void Configure(ModelBoard& board, const BoardSettings& settings) const {
    board.settings = settings;
    board.configured = true;
    board.seasons[0].end = NextEnd(settings);
  }

  bool Add(ModelBoard& board, const AddScore& add) {
    ModelSeason* season = board.Find(add.season);
    if (season == nullptr || season->closed) return false;
    const ScoreMode mode = add.mode.value_or(board.settings.mode);
    const size_t columns = board.settings.columns.tiebreakers.size();
    ModelEntry next{std::string(add.member), add.score};
    next.tiebreakers.assign(add.tiebreakers.begin(), add.tiebreakers.end());
    if (mode == ScoreMode::kIncrement && add.tiebreakers.empty()) next.tiebreakers.resize(columns);
    if (next.tiebreakers.size() != columns) return false;

    const auto found = season->entries.find(add.member);
    const ModelEntry* old = found == season->entries.end() ? nullptr : &found->second;
    if (old != nullptr && mode == ScoreMode::kIncrement) {
      next.score += old->score;
      for (size_t i = 0; i < columns; ++i) {
        const __int128 sum = static_cast<__int128>(next.tiebreakers[i]) + old->tiebreakers[i];
        next.tiebreakers[i] = static_cast<int64_t>(sum);
        if (next.tiebreakers[i] != sum) return false;
      }
    }
    if (next.score < board.settings.min_score || next.score > board.settings.max_score)
      return false;
    if (old != nullptr && mode == ScoreMode::kBest && !board.Beats(next, *old)) return true;

    const bool moved = old == nullptr || board.Beats(next, *old) || board.Beats(*old, next);
    next.arrival = moved ? ++arrivals : old->arrival;
    next.metadata = add.metadata.value_or(old != nullptr ? old->metadata : std::string_view());
    season->entries[next.member] = next;
    return true;
  }

  WallTime now;
  std::map<std::string, ModelBoard, std::less<>> boards;
  int arrivals = 0;
  size_t tasks = 0;
};

}  // namespace rung
