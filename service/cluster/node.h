#pragma once

#include <optional>
#include <string>

#include "absl/synchronization/notification.h"
#include "service/cluster/cluster_role.h"
#include "service/cluster/cluster_view.h"
#include "service/engine/engine.h"
#include "storage/cluster/follower.h"
#include "storage/cluster/term.h"

namespace rung::service {

// One server's life on a shared log: it follows until the leader is gone, leads until it is fenced,
// and then loads afresh and follows again. CloseLog may be called from any thread, and the rest
// from one at a time.
class Node : private storage::Term::Listener {
 public:
  Node(storage::RecordLog& log, Engine& engine, ClusterView& view,
       const storage::CheckpointPolicy& checkpoints,
       const storage::HistoryPolicy& history = {.length = Duration::zero()});
  // Resigns, if it leads.
  ~Node() override;

  // Returns once this node leads, or has caught up with one that does.
  absl::Status Join();
  bool leading() const { return term_.has_value(); }

  // For a LogThread. It fails only if the log is damaged, has lost data, or is in a newer format.
  absl::Status RunLog();
  void CloseLog();

 private:
  void ReloadAsFollower(storage::Mark committed);
  absl::Status Follow();
  absl::Status TakeOver();
  void Lead();
  void Resign();
  void SetReachable(const absl::Status& status);
  // Returns false if the node is stopping.
  bool Pause(Duration length) const;

  void OnCommitted(uint64_t sequence, SteadyTime lease_end) override;
  bool OnStalled(const absl::Status& why) override;

  storage::RecordLog& log_;
  Engine& engine_;
  ClusterRole role_{engine_};
  const storage::SteadyClock now_;
  ClusterView& view_;
  const storage::Store::Options store_options_;
  const std::string self_;
  absl::Notification stopping_;

  // At most one of these is set.
  std::optional<storage::Follower> follower_;
  std::optional<storage::Term> term_;
  bool reachable_ = true;
};

}  // namespace rung::service
