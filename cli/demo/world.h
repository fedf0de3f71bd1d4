// The keys of the made-up game: their names, their settings, and which of them are the demo's own.
//
// Before it writes any key, the demo lists them all in a set. A key that exists but is not in that
// set is somebody else's, and the demo then does nothing.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cli/frame/connection.h"

namespace rung::cli::demo {

struct Keys {
  std::vector<std::string> All() const;
  std::string Level(int number) const;

  static constexpr int kLevels = 6;

  std::string prefix;
  std::string owned = prefix + "made-by-rung-demo";

  std::string league = prefix + "league";
  std::string clan_war = prefix + "clan-war";
  std::string high_scores = prefix + "high-scores";
  std::string kills = prefix + "kills";

  std::string chests = prefix + "chests";
  std::string jobs = prefix + "jobs";
  std::string purchases = prefix + "purchases";
  std::string push = prefix + "push";
  std::string rewards = prefix + "rewards";

  std::string online = prefix + "online";
  std::string moderators = prefix + "moderators";
  std::string matchmaking = prefix + "matchmaking";
  std::string trending = prefix + "trending";
};

// Creates whichever boards, queues and series are missing, and returns whether this is the demo's
// first run. Throws a Failure, with nothing changed, if one of the names is somebody else's.
bool CreateWorld(const Connection& server, const Keys& keys);

// Deletes the demo's own keys, and returns how many there were.
int64_t DeleteWorld(const Connection& server, const Keys& keys);

}  // namespace rung::cli::demo
