#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "absl/status/status.h"
#include "service/engine/engine.h"
#include "storage/store.h"

namespace rung::service {

// Makes an engine a follower or the leader. For the log thread.
//
// Taking or regaining the lead costs the same whatever is stored, and a leader that has its lease
// extends it without the engine's lock.
class ClusterRole {
 public:
  explicit ClusterRole(Engine& engine) : engine_(engine) {}

  // Empties the engine, which serves nothing until SetLoaded, and after that only as a replica.
  void Reset();
  absl::Status Replay(std::string_view effects);
  void SetLoaded() { engine_.SetLoaded(true); }

  // The engine writes to `log` from now on, and serves as the leader while its lease lasts.
  void Lead(storage::RecordLog& log, uint64_t epoch, const storage::Recovered& recovered,
            const storage::Store::Options& options);
  void ExtendLease(SteadyTime end);
  // Gives up the lease until it is next extended, and fails all that waits for a key or a commit.
  void Suspend();

 private:
  Engine& engine_;
  std::shared_ptr<storage::Store> store_;
  bool suspended_ = false;
};

}  // namespace rung::service
