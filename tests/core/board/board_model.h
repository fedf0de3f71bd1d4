// What each write does to the model boards.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "tests/core/board/model_board.h"
#include "tests/core/board/random_commands.h"

namespace rung {

// Each Apply returns whether the command is accepted.
struct BoardModel {
  bool Apply(const AddScore& add) { return Apply(AddScores{{add}}); }

  bool Apply(const AddScores& batch) {
    BoardModel next = *this;
    for (const AddScore& add : batch.scores) {
      ModelBoard* board = next.FindOrCreate(add.board);
      if (board == nullptr || !next.Add(*board, add, false)) return false;
    }
    *this = next;
    RefreshHidden();
    return true;
  }

  bool Apply(const CorrectScore& correct) {
    AddScore add = correct.score;
    ModelBoard* board = Find(add.board);
    ModelSeason* season = board != nullptr ? board->Find(add.season) : nullptr;
    if (season == nullptr) return false;
    const auto old = season->entries.find(add.member);
    const auto shares = old != season->entries.end() ? old->second.shares : ModelEntry().shares;
    if (add.team.empty() && shares.size() > 1) return false;
    if (add.team.empty() && !shares.empty()) add.team = shares.begin()->first;
    add.mode = ScoreMode::kSet;
    return Add(*board, add, true);
  }

  bool Apply(const SetBan& ban) {
    const std::pair<std::string, std::string> key(ban.member, ban.prefix);
    bans.erase(key);
    if (ban.banned) bans.insert(key);
    return true;
  }

  bool Apply(const SetTemplate& set) {
    templates[std::string(set.prefix)] = set.settings;
    return true;
  }

  bool Apply(const DeleteTemplate& remove) {
    return templates.erase(std::string(remove.prefix)) > 0;
  }

  bool Apply(const SetTier& set) {
    ModelBoard* board = Find(set.board);
    if (board == nullptr || !board->settings.league) return false;
    if (set.tier > board->settings.league->top_tier()) return false;
    board->tiers[std::string(set.member)] = {set.tier, board->seasons[0].number};
    const ModelCohort* cohort = ModelBoard::CohortOf(board->seasons[0], set.member);
    if (cohort != nullptr && cohort->tier != set.tier) {
      ModelBoard::Unseat(board->seasons[0], set.member);
      board->Seat(set.member, set.tier, std::string(cohort->pool));
    }
    return true;
  }

  bool Apply(const RemoveScore& remove) {
    ModelBoard* board = Find(remove.board);
    ModelSeason* season = board != nullptr ? board->Find(remove.season) : nullptr;
    if (season != nullptr) ModelBoard::Unseat(*season, remove.member);
    return season != nullptr && season->entries.erase(std::string(remove.member)) > 0;
  }

  bool Apply(const SetHidden& set) {
    ModelBoard* board = Find(set.board);
    if (board == nullptr) return false;
    board->marks.erase(std::string(set.member));
    if (set.hidden) board->marks.emplace(set.member);
    return true;
  }

  bool Apply(const EraseMember& erase) {
    for (auto& [name, board] : boards) {
      board.marks.erase(std::string(erase.member));
      board.tiers.erase(std::string(erase.member));
      for (ModelSeason& season : board.seasons) {
        season.entries.erase(std::string(erase.member));
        ModelBoard::Unseat(season, erase.member);
      }
    }
    for (ModelTask& task : tasks) {
      std::erase_if(task.places, [&](const auto& place) { return place.first == erase.member; });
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
    if (board->settings.teams && !next.teams) return false;
    const auto tiers = [](const BoardSettings& of) {
      return of.league ? of.league->top_tier() : 0;
    };
    if (tiers(next) < tiers(board->settings)) return false;
    const bool closing = board->seasons.size() > 1 && !board->seasons[1].closed;
    if (closing && next.league != board->settings.league) return false;
    Configure(*board, next);
    return true;
  }

  bool Apply(const DeleteBoard& remove) { return boards.erase(std::string(remove.board)) > 0; }

  // After each command, and each move of the clock.
  void Settle() {
    RefreshHidden();
    std::erase_if(boards, [](const auto& named) {
      const ModelBoard& board = named.second;
      return !board.configured && board.seasons[0].entries.empty() && board.marks.empty();
    });
    for (auto& [name, board] : boards) {
      if (!board.settings.seasons) continue;
      const SeasonSettings& rules = *board.settings.seasons;
      if (board.seasons[0].end <= now) {
        board.seasons.push_front(
            {.end = NextEnd(board.settings), .number = board.seasons[0].number + 1});
      }
      bool any_closed_now = false;
      for (size_t age = 1; age < board.seasons.size(); ++age) {
        ModelSeason& season = board.seasons[age];
        if (season.closed || season.end + rules.grace > now) continue;
        season.closed = any_closed_now = true;
        season.has_task = !rules.close_queue.empty() && !board.settings.league;
        if (season.has_task) tasks.emplace_back();
        for (ModelCohort& cohort : season.cohorts) {
          const ModelTask task = board.Settle(season, cohort);
          const bool deserted = std::ranges::all_of(cohort.seats, &std::string::empty);
          if (!rules.close_queue.empty() && !deserted) tasks.push_back(task);
        }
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

  ModelBoard* FindOrCreate(std::string_view name) {
    if (ModelBoard* board = Find(name)) return board;
    const auto longest = std::find_if(templates.rbegin(), templates.rend(), [&](const auto& each) {
      return name.starts_with(each.first);
    });
    if (longest != templates.rend() && !longest->second) return nullptr;
    ModelBoard& board = boards[std::string(name)];
    if (longest != templates.rend()) Configure(board, *longest->second);
    return &board;
  }

  void RefreshHidden() {
    for (auto& [name, board] : boards) {
      board.hidden = board.marks;
      for (const auto& [member, prefix] : bans) {
        if (name.starts_with(prefix)) board.hidden.insert(member);
      }
    }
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

  bool Add(ModelBoard& board, const AddScore& add, bool even_if_closed) {
    ModelSeason* season = board.Find(add.season);
    if (season == nullptr || (season->closed && !even_if_closed)) return false;
    if (!add.team.empty() && !board.settings.teams) return false;
    if (!add.pool.empty() && !board.settings.league) return false;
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
    if (board.settings.league && season == &board.seasons[0] &&
        ModelBoard::CohortOf(*season, add.member) == nullptr) {
      board.Seat(add.member, board.TierOf(add.member), std::string(add.pool));
    }
    if (old != nullptr && mode == ScoreMode::kBest && !board.Beats(next, *old)) return true;

    const bool moved = old == nullptr || board.Beats(next, *old) || board.Beats(*old, next);
    next.arrival = moved ? ++arrivals : old->arrival;
    next.metadata = add.metadata.value_or(old != nullptr ? old->metadata : std::string_view());
    if (old != nullptr) next.shares = old->shares;
    CreditTeam(next, std::string(add.team), add.score, mode == ScoreMode::kIncrement);
    season->entries[next.member] = next;
    return true;
  }

  void CreditTeam(ModelEntry& entry, const std::string& team, double score, bool increment) {
    if (!increment) std::erase_if(entry.shares, [&](auto& share) { return share.first != team; });
    if (team.empty()) return;
    const auto [share, is_new] = entry.shares.try_emplace(team);
    const double amount = increment ? share->second.first + score : score;
    if (is_new || amount != share->second.first) share->second = {amount, ++arrivals};
  }

  WallTime now;
  std::map<std::string, ModelBoard, std::less<>> boards;
  int arrivals = 0;
  std::set<std::pair<std::string, std::string>> bans;  // Member and prefix.
  std::map<std::string, std::optional<BoardSettings>> templates;
  std::vector<ModelTask> tasks;  // All boards have the same queue.
};

}  // namespace rung
