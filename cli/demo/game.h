// Made-up players, and the calls that a game's backend would make for them.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <random>
#include <string>
#include <vector>

#include "cli/demo/world.h"
#include "cli/frame/connection.h"
#include "rung/worker.h"

namespace rung::cli::demo {

// Not thread-safe.
class Game {
 public:
  static constexpr std::chrono::milliseconds kTick{100};

  Game(const Connection& server, const Keys& keys) : server_(server), keys_(keys) {}

  // Gives a new world its past: full boards, closed seasons, failed purchases and a cheat.
  void PlayPast();

  // Plays one tick's worth, and waits for its calls. A call that fails is dropped, since the user
  // may be pausing, changing and deleting things in the console meanwhile.
  void Tick();

 private:
  template <UnaryRequest Request>
  void Send(const Request& request);
  void AwaitSent();

  void PlayMatch(int player);
  void ScheduleTasks(int player);
  void UpdateSets(int player);

  v1::AddScoreRequest Score(const std::string& board, int player, double typical);
  v1::AddScoreRequest Speedrun(int player);
  v1::ScheduleRequest Purchase(int player, bool forged);

  int Below(int limit);
  int ActivePlayer();

  const Connection& server_;
  const Keys& keys_;
  std::mt19937_64 random_{std::random_device()()};
  std::vector<std::function<void()>> sent_;
  int64_t ticks_ = 0;
};

// The game's worker, for any of its queues. Some purchases fail once, and forged ones every time.
JobResult RunTask(const Job& job);

}  // namespace rung::cli::demo
