// One server's life, decided by a seed: random commands of every type, passing time, checkpoints,
// log faults and crashes. After each crash, what was recovered must be what was acknowledged.
// Half of the time it is a follower that takes over, with the keyspace that it has kept up.
//
// Now and then it goes back to a past moment, whose backup and keys must be as they were.
//
// It runs the real store and keyspace on one thread. Requests also arrive in the middle of appends,
// as they do from other threads in the server.

#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <random>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "core/history/restore.h"
#include "storage/cluster/follower.h"
#include "storage/store.h"
#include "tests/core/keyspace_fixture.h"
#include "tests/storage/log/memory_log.h"
#include "tests/storage/simulation/model.h"

namespace rung::storage {

class Simulation {
 public:
  // Bugs to plant, which the simulation must then find.
  enum class Bug { kNone, kNoSync, kOneEffectLeftOut };

  using TypeAndTable = std::pair<int, int>;  // The root has type -1.

  // What the recoveries have been through, to show that the checks were not idle.
  struct Coverage {
    int crashes = 0;
    int crashes_during_checkpoints = 0;
    int failed_writes_found_committed = 0;
    int takeovers = 0;
    int checkpoints_followed = 0;  // With no reload.
    uint64_t checkpoints = 0;
    int moments_recalled = 0;
    int moments_before_a_crash = 0;
    int moments_before_a_takeover = 0;
    int moments_before_a_checkpoint = 0;
    int moments_refused = 0;
    int live_restores = 0;
    int live_restores_cut_off = 0;
    std::set<ValueType> types;
    // Rows are compared through snapshots, which is blind to a table that snapshots leave out.
    std::set<TypeAndTable> tables_logged;
    std::set<TypeAndTable> tables_in_snapshots;
    std::set<TypeAndTable> tables_restored;
  };

  Simulation(uint64_t seed, Coverage& coverage, Bug bug = Bug::kNone);

  absl::Status Run(int steps);

 private:
  struct Moment {
    Rows rows;
    Model model;
    std::string derived;  // What boards work out from their rows.
  };

  struct PastMoment {
    WallTime time;  // Nothing happened between `now` and this.
    Now now;
    uint64_t request;
    int crashes;
    int takeovers;
    uint64_t checkpoints;
    Moment state;
  };
  // A restore into the running keyspace, which goes on among the other requests.
  struct LiveRestore {
    std::string key;
    std::string effects;
    RestoreKey command;
  };

  bool OneIn(int n) { return random_() % n == 0; }

  absl::Status TakeStep();
  absl::Status RunRequest();
  absl::Status RunCommand();
  void PassTime();
  void EndRequest();
  void LeaveOutOneEffect(std::string& effects);
  void NoteTables(std::string_view effects, std::set<TypeAndTable>& tables);
  Moment Present();
  absl::Status Commit();
  MemoryLog::Fault DuringLogWrite();

  // In past_moments.cc.
  void RememberMoment(WallTime until);
  absl::Status CheckPastMoment();
  absl::Status CheckRestoredKey(const PastMoment& moment, ValueId id, Keyspace& then);
  absl::Status AdvanceLiveRestore();

  std::unique_ptr<Keyspace> NewKeyspace();
  void RestartFollower();
  absl::Status Follow();
  bool CanBeFollowed();
  absl::Status TakeOver();

  absl::Status Crash();
  absl::Status Start();
  absl::Status CheckRecovered();

  std::mt19937_64 random_;
  Coverage& coverage_;
  const Bug bug_;
  Store::Options options_;
  Now now_ = kTestStart;
  MemoryLog log_;

  Mutex mutex_;
  std::unique_ptr<Keyspace> keyspace_;
  std::unique_ptr<Store> store_;
  std::unique_ptr<Keyspace> replica_;
  std::optional<Follower> follower_;
  Model model_;
  absl::Status request_during_write_;
  std::map<ValueId, int> types_{{kRootId, -1}};

  // Requests are numbered. A commit takes all that have run, so only those moments can be
  // recovered.
  uint64_t requests_ = 0;
  uint64_t acknowledged_ = 0;
  std::map<uint64_t, Moment> commits_;
  std::vector<PastMoment> past_;
  std::optional<LiveRestore> restore_;
};

}  // namespace rung::storage
