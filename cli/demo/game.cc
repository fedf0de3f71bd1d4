#include "cli/demo/game.h"

#include <array>
#include <cmath>
#include <string_view>
#include <thread>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

namespace rung::cli::demo {
namespace {

constexpr int kPlayers = 5000;
// The first players, who play far more than the rest.
constexpr int kRegulars = 300;

constexpr std::array kAdjectives = {"Swift", "Lunar", "Iron",  "Sly",    "Neon",  "Frost",
                                    "Wild",  "Pixel", "Ember", "Quiet",  "Turbo", "Cosmic",
                                    "Rusty", "Lucky", "Storm", "Velvet", "Amber"};
constexpr std::array kAnimals = {"Otter",  "Falcon", "Badger", "Lynx", "Moth", "Panda", "Viper",
                                 "Heron",  "Yak",    "Gecko",  "Wolf", "Koi",  "Raven", "Bison",
                                 "Mantis", "Fox",    "Orca",   "Newt", "Ibex"};
constexpr std::array kClans = {"Night Owls", "Lag Lords",     "Red Comets",    "Salt Miners",
                               "Tea Party",  "The Respawned", "Glass Cannons", "Loot Goblins",
                               "Last Stand", "Side Quest",    "Low Battery"};
constexpr std::array kItems = {"gems-500",     "gems-1200",   "battle-pass",
                               "starter-pack", "dragon-skin", "xp-boost"};
constexpr std::array kRegions = {"europe", "americas"};

const char* Pick(const auto& words, int number) {
  return words[static_cast<size_t>(number) % words.size()];
}

// The two lists' lengths have no common factor, so every pair comes up before any repeats.
std::string PlayerName(int player) {
  const int round = player / static_cast<int>(kAdjectives.size() * kAnimals.size());
  return absl::StrCat(Pick(kAdjectives, player), Pick(kAnimals, player),
                      round > 0 ? absl::StrCat(round * 6) : "");
}

}  // namespace

template <UnaryRequest Request>
void Game::Send(const Request& request) {
  sent_.emplace_back([reply = server_.client().CallAsync(request).share()] { reply.wait(); });
}

void Game::AwaitSent() {
  for (const auto& wait : sent_) wait();
  sent_.clear();
}

int Game::Below(int limit) { return std::uniform_int_distribution(0, limit - 1)(random_); }

int Game::ActivePlayer() { return Below(Below(3) == 0 ? 30 : kRegulars); }

v1::AddScoreRequest Game::Score(const std::string& board, int player, double typical) {
  v1::AddScoreRequest score;
  score.set_board(board);
  score.set_member(PlayerName(player));
  score.set_score(std::ceil(typical * std::lognormal_distribution(0.0, 0.4)(random_)));
  if (board == keys_.league) score.set_pool(Pick(kRegions, player));
  if (board == keys_.clan_war) score.set_team(Pick(kClans, player));
  return score;
}

v1::AddScoreRequest Game::Speedrun(int player) {
  const int level = 1 + Below(Keys::kLevels);
  v1::AddScoreRequest run = Score(keys_.Level(level), player, 2000.0 * level);
  run.set_score((run.score() + 3000) / 100);
  run.add_tiebreakers(Below(5));  // Lives lost.
  return run;
}

v1::ScheduleRequest Game::Purchase(int player, bool forged) {
  v1::ScheduleRequest task;
  task.set_queue(keys_.purchases);
  task.set_id(absl::StrFormat("order-%08x", Below(1 << 30)));
  task.set_group(PlayerName(player));
  task.set_priority(1);
  task.set_payload(absl::StrFormat(R"({"player":"%s","item":"%s","receipt":"%s-%d"})", task.group(),
                                   Pick(kItems, Below(100)), forged ? "forged" : "paid",
                                   Below(1'000'000)));
  (*task.mutable_headers())["region"] = Pick(kRegions, player);
  (*task.mutable_headers())["app-version"] = absl::StrCat("3.", 10 + Below(3));
  return task;
}

void Game::PlayPast() {
  const auto fill = [&](int players, const auto& score_of) {
    v1::AddScoresRequest request;
    for (int player = 0; player < players; ++player) *request.add_scores() = score_of(player);
    server_.Call(request);
  };
  const auto play_season = [&](const std::string& board, double typical) {
    fill(kRegulars, [&](int player) { return Score(board, player, typical); });
  };
  fill(kPlayers, [&](int player) { return Score(keys_.high_scores, player, 24'000); });
  fill(2 * kRegulars, [&](int player) { return Speedrun(player % kRegulars); });
  play_season(keys_.clan_war, 900);
  for (const std::string& board : {keys_.league, keys_.kills}) {
    for (int season = 0; season < 3; ++season) {
      play_season(board, 200);
      v1::CloseSeasonRequest close;
      close.set_board(board);
      server_.Call(close);
    }
    play_season(board, 120);
  }

  v1::AddScoreRequest cheat = Score(keys_.high_scores, 0, 9e6);
  cheat.set_member("xX_aimbot_Xx");
  v1::HideMemberRequest hide;
  hide.set_board(cheat.board());
  hide.set_member(cheat.member());
  server_.Call(hide);
  server_.Call(cheat);

  v1::SetServiceAddRequest moderators;
  moderators.set_key(keys_.moderators);
  for (int player = 0; player < 5; ++player) {
    moderators.add_members(PlayerName(player));
    server_.Call(Purchase(ActivePlayer(), /*forged=*/true));
  }
  server_.Call(moderators);
}

void Game::Tick() {
  // Two waves, so that the charts do not repeat themselves soon.
  const double seconds = std::chrono::duration<double>(kTick * ticks_++).count();
  const double busy = 2.5 + std::sin(seconds / 7) + 0.6 * std::sin(seconds / 2.3);
  for (int matches = std::poisson_distribution(busy)(random_); matches > 0; --matches) {
    const int player = ActivePlayer();
    PlayMatch(player);
    ScheduleTasks(player);
    UpdateSets(Below(kPlayers));
  }
  AwaitSent();
}

void Game::PlayMatch(int player) {
  Send(Score(keys_.league, player, 20));
  Send(Score(keys_.clan_war, player, 40));
  Send(Score(keys_.kills, player, 3));
  Send(Below(4) == 0 ? Speedrun(player) : Score(keys_.high_scores, Below(kPlayers), 24'000));

  v1::GetCohortRequest cohort;
  cohort.set_board(keys_.league);
  cohort.set_member(PlayerName(player));
  Send(cohort);
  v1::TopNRequest top;
  top.set_board(keys_.high_scores);
  if (Below(2) == 0) Send(top);
}

void Game::ScheduleTasks(int player) {
  if (Below(12) == 0) Send(Purchase(player, /*forged=*/Below(60) == 0));
  if (Below(2) == 0) return;

  const bool chest = Below(3) == 0;
  v1::ScheduleRequest task;
  task.set_queue(chest ? keys_.chests : keys_.push);
  task.set_id(absl::StrFormat("%s-%08x", chest ? "chest" : "push", Below(1 << 30)));
  task.set_group(PlayerName(player));
  task.set_payload(absl::StrFormat(R"({"player":"%s","event":"%s"})", task.group(),
                                   chest ? "chest_unlocked" : "overtaken"));
  task.mutable_delay()->set_seconds(Below(chest ? 300 : 5));
  if (!chest) task.mutable_expire_after()->set_seconds(600);
  Send(task);
}

void Game::UpdateSets(int player) {
  v1::SetServiceAddRequest arrive;
  arrive.set_key(keys_.online);
  arrive.add_members(PlayerName(player));
  v1::SetServiceRemoveRequest leave;
  leave.set_key(keys_.online);
  for (int i = 0; i < 3; ++i) leave.add_members(PlayerName(Below(kPlayers)));
  Send(arrive);
  if (Below(2) == 0) Send(leave);

  v1::SortedSetServiceAddRequest rating;
  rating.set_key(keys_.matchmaking);
  v1::ScoredMember& rated = *rating.add_members();
  rated.set_member(PlayerName(player));
  rated.set_score(std::round(std::normal_distribution(1500.0, 250.0)(random_)));
  if (Below(3) == 0) Send(rating);

  if (Below(10) > 0) return;
  v1::SortedSetServiceIncrementRequest view;
  view.set_key(keys_.trending);
  view.set_member(Pick(kItems, Below(100)));
  view.set_amount(1);
  Send(view);
  v1::KeyServiceExpireRequest expire;
  expire.set_key(keys_.trending);
  expire.mutable_ttl()->set_seconds(3600);
  Send(expire);
}

JobResult RunTask(const Job& job) {
  const v1::Task& task = job.task;
  const size_t luck = std::hash<std::string>()(task.id());
  const bool purchase = absl::StrContains(task.payload(), "receipt");
  std::this_thread::sleep_for(std::chrono::milliseconds(luck % (purchase ? 900 : 120)));
  if (absl::StrContains(task.payload(), "forged")) {
    return absl::UnknownError("the store refused the receipt: its signature does not match");
  }
  if (purchase && task.attempts() == 1 && luck % 7 == 0) {
    return absl::UnknownError("the store answered 503 Service Unavailable");
  }
  return absl::OkStatus();
}

}  // namespace rung::cli::demo
