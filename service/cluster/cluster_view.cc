#include "service/cluster/cluster_view.h"

namespace rung::service {

ClusterView::State ClusterView::state() const {
  const bool leading = engine_.authority() == Authority::kLeader;
  const MutexLock lock(mutex_);
  State state = state_;
  if (state.leader == state.self && !leading) state.leader.clear();
  return state;
}

void ClusterView::Update(absl::FunctionRef<void(State&)> change) {
  const MutexLock lock(mutex_);
  change(state_);
}

storage::NodeReport ClusterView::OwnReport() const {
  const Authority authority = engine_.authority();
  const MutexLock lock(mutex_);
  return {.address = state_.self,
          .loaded = authority != Authority::kNone,
          .position = state_.position,
          .lag = authority == Authority::kLeader
                     ? Duration::zero()
                     : engine_.clock().now().steady - state_.current_at};
}

std::vector<std::string> ClusterView::NodesFor(Authority needs) const {
  const MutexLock lock(mutex_);
  std::vector<std::string> nodes;
  if (!state_.leader.empty() && state_.leader != state_.self) nodes.push_back(state_.leader);
  if (state_.database_reachable && (needs == Authority::kLeader || !nodes.empty())) return nodes;
  // Cut off from the database, this node cannot tell who leads now. Another may know.
  for (const bool loaded : {true, false}) {
    for (const storage::NodeReport& node : state_.others) {
      if (node.loaded == loaded && node.address != state_.leader) nodes.push_back(node.address);
    }
  }
  return nodes;
}

}  // namespace rung::service
