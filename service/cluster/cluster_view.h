// What one node knows of its cluster, for forwarding, status and metrics. Thread-safe.
#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "service/engine/engine.h"
#include "storage/mutex.h"
#include "storage/postgres/roster.h"

namespace rung::service {

class ClusterView {
 public:
  struct State {
    std::string self;
    std::string leader;  // Empty if there is none. It is `self` only while this node leads.
    uint64_t epoch = 0;
    uint64_t position = 0;  // The last record in this node's memory.
    bool database_reachable = true;
    SteadyTime current_at;  // When this node last had every committed write.
    std::vector<storage::NodeReport> others;
    std::optional<storage::HistoryReach> history;  // As this node last saw it while it followed.
  };

  ClusterView(const std::string& self, const Engine& engine)
      : engine_(engine), state_{.self = self, .current_at = engine.clock().now().steady} {}

  State state() const;
  void Update(absl::FunctionRef<void(State&)> change);

  storage::NodeReport OwnReport() const;
  // The other nodes to try for a call that needs this authority, the likeliest first.
  std::vector<std::string> NodesFor(Authority needs) const;

  mutable std::atomic<uint64_t> forwarded_calls = 0;
  mutable std::atomic<uint64_t> forward_failures = 0;

 private:
  const Engine& engine_;
  mutable Mutex mutex_;
  State state_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace rung::service
