// One board written in the plainest way, to hold the real ones to: lists, sorted when they are
// read.
#pragma once

#include <algorithm>
#include <cmath>
#include <deque>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "core/board/scores/entry.h"
#include "core/board/settings/settings.h"

namespace rung {

using Lines = std::vector<std::string>;

template <typename Entry>
std::string Line(const Entry& entry, int64_t rank) {
  return absl::StrFormat("%d %s %g (%s) %s", rank, entry.member, entry.score,
                         absl::StrJoin(entry.tiebreakers, ","), entry.metadata);
}

struct ModelEntry {
  std::string member;
  double score = 0;
  std::vector<int64_t> tiebreakers;
  std::string metadata;
  int arrival = 0;
  std::map<std::string, std::pair<double, int>> shares;  // By team: the amount, and its arrival.
};

struct ModelCohort {
  int tier;
  std::string pool;
  std::vector<std::string> seats;
  std::map<std::string, Zone> outcome;
};

// A close task. Only a league's has a tier.
struct ModelTask {
  // Its payload from "tier" on.
  std::string Text() const {
    std::vector<std::string> items;
    for (const auto& [member, rest] : places) {
      items.push_back(absl::StrFormat(R"({"member": "%s", %s})", member, rest));
    }
    const std::string standings = absl::StrJoin(items, ", ");
    return tier == 0 ? "" : absl::StrFormat(R"("tier": %d, "standings": [%s]})", tier, standings);
  }

  int tier = 0;
  std::vector<std::pair<std::string, std::string>> places;
};

struct ModelSeason {
  std::map<std::string, ModelEntry, std::less<>> entries;
  WallTime end = WallTime::max();
  bool closed = false;
  bool has_task = false;  // No task is ever finished here.
  int number = 0;
  std::vector<ModelCohort> cohorts;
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

  Lines LinesOf(const ModelSeason& season) const {
    const std::vector<ModelEntry> visible = Visible(season);
    Lines lines;
    for (const ModelEntry& entry : visible) lines.push_back(Line(entry, RankAmong(visible, entry)));
    return lines;
  }

  ModelSeason* Find(std::string_view season) {
    if (season.empty() || season == "current") return &seasons[0];
    return season == "previous" && seasons.size() > 1 ? &seasons[1] : nullptr;
  }

  // The views, each as a plain board with one season.

  ModelBoard Contributions(const ModelSeason& season, std::string_view team) const {
    ModelBoard view{.settings = {.columns = {settings.columns.score}}};
    for (const ModelEntry& entry : Visible(season)) {
      const auto share = entry.shares.find(std::string(team));
      if (share == entry.shares.end()) continue;
      view.seasons[0].entries[entry.member] = {
          entry.member, share->second.first, {}, "", share->second.second};
    }
    return view;
  }

  ModelBoard Teams(const ModelSeason& season) const {
    ModelBoard view{
        .settings = {.columns = {settings.columns.score}, .rank_style = settings.rank_style}};
    for (const ModelEntry& entry : Visible(season)) {
      for (const auto& [name, share] : entry.shares) {
        ModelEntry& team = view.seasons[0].entries[name];
        team = {name, team.score + share.first, {}, "", std::max(team.arrival, share.second)};
      }
    }
    return view;
  }

  ModelBoard Rolling(WallTime now) const {
    ModelBoard view{.settings = settings, .hidden = hidden};
    WallTime start = WallTime::min();
    if (const auto& calendar = settings.seasons->calendar) {
      start = now + Duration(1);
      for (int i = 0; i < settings.rolling(); ++i) start = calendar->Start(start - Duration(1));
    }
    for (size_t age = seasons.size(); age-- > 0;) {
      const auto& season = seasons[age];
      if (season.number <= seasons[0].number - settings.rolling() || season.end <= start) continue;
      for (const auto& [member, entry] : season.entries) {
        const auto [slot, is_first] = view.seasons[0].entries.emplace(member, entry);
        if (!is_first) Combine(slot->second, entry);
      }
    }
    return view;
  }

  void Combine(ModelEntry& total, const ModelEntry& entry) const {
    if (settings.mode != ScoreMode::kIncrement) {
      if (Precedes(entry, total)) total = entry;
      return;
    }
    total.score += entry.score;
    for (size_t i = 0; i < total.tiebreakers.size(); ++i) {
      const __int128 sum = static_cast<__int128>(total.tiebreakers[i]) + entry.tiebreakers[i];
      total.tiebreakers[i] = static_cast<int64_t>(std::clamp<__int128>(sum, INT64_MIN, INT64_MAX));
    }
    if (entry.arrival > total.arrival) total.metadata = entry.metadata;
    total.arrival = std::max(total.arrival, entry.arrival);
  }

  // The league. Here every cohort is settled at the instant of the close.

  static ModelCohort* CohortOf(ModelSeason& season, std::string_view member) {
    for (ModelCohort& cohort : season.cohorts) {
      if (std::ranges::count(cohort.seats, member) > 0) return &cohort;
    }
    return nullptr;
  }

  static void Unseat(ModelSeason& season, std::string_view member) {
    if (ModelCohort* cohort = CohortOf(season, member)) {
      std::ranges::find(cohort->seats, member)->clear();
      cohort->outcome.erase(std::string(member));
    }
  }

  int TierOf(std::string_view member) {
    if (const ModelCohort* cohort = CohortOf(seasons[0], member)) return cohort->tier;
    const auto found = tiers.find(member);
    if (found == tiers.end()) return 1;
    const auto [tier, from] = found->second;
    return std::max(1, tier - std::min(seasons[0].number - from, settings.league->max_idle_drop));
  }

  void Seat(std::string_view member, int tier, const std::string& pool) {
    std::vector<ModelCohort>& cohorts = seasons[0].cohorts;
    const auto newest = std::find_if(cohorts.rbegin(), cohorts.rend(), [&](const auto& cohort) {
      return cohort.tier == tier && cohort.pool == pool;
    });
    if (newest != cohorts.rend()) {
      const size_t place = std::ranges::find(newest->seats, "") - newest->seats.begin();
      if (std::cmp_less(place, settings.league->cohort_size)) {
        newest->seats.resize(std::max(newest->seats.size(), place + 1));
        newest->seats[place] = member;
        return;
      }
    }
    cohorts.push_back({tier, pool, {std::string(member)}});
  }

  std::vector<ModelEntry> Standings(const ModelSeason& season, const ModelCohort& cohort) const {
    std::vector<ModelEntry> standings = Visible(season);
    std::erase_if(standings,
                  [&](auto& entry) { return std::ranges::count(cohort.seats, entry.member) == 0; });
    return standings;
  }

  Zone ZoneAt(size_t place, const std::vector<ModelEntry>& standings, int tier) const {
    const LeagueSettings& league = *settings.league;
    const auto share = [&](int of_full) {
      return 1.0 * of_full * standings.size() / league.cohort_size;
    };
    const double score = standings[place].score;
    const double least = league.min_promotion_score.value_or(score);
    const bool enough =
        settings.columns.score == Order::kAscending ? score <= least : score >= least;
    if (tier < league.top_tier() && enough &&
        place < std::ceil(share(league.tiers[tier - 1].promote))) {
      return Zone::kPromote;
    }
    const bool low = standings.size() - place <= std::floor(share(league.tiers[tier - 1].demote));
    return tier > 1 && low ? Zone::kDemote : Zone::kStay;
  }

  ModelTask Settle(const ModelSeason& season, ModelCohort& cohort) {
    for (const std::string& member : cohort.seats) tiers[member] = {cohort.tier, season.number + 1};
    const std::vector<ModelEntry> standings = Standings(season, cohort);
    ModelTask task{cohort.tier};
    for (const ModelEntry& entry : standings) {
      const Zone zone = cohort.outcome[entry.member] =
          ZoneAt(task.places.size(), standings, cohort.tier);
      const int next = tiers[entry.member].first +=
          (zone == Zone::kPromote) - (zone == Zone::kDemote);
      task.places.emplace_back(
          entry.member, absl::StrFormat(R"("score": %g, "rank": %d, "next_tier": %d)", entry.score,
                                        RankAmong(standings, entry), next));
    }
    return task;
  }

  BoardSettings settings;
  bool configured = false;
  std::deque<ModelSeason> seasons{1};  // Newest first.
  std::set<std::string, std::less<>> marks;
  std::set<std::string, std::less<>> hidden;                      // By a mark or a ban.
  std::map<std::string, std::pair<int, int>, std::less<>> tiers;  // With the season they are for.
};

}  // namespace rung
