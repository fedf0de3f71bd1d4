#include "service/cluster/node_reporter.h"

namespace rung::service {

void NodeReporter::Run() {
  bool reachable = false;
  storage::NodeReport own;
  do {
    own = view_.OwnReport();
    absl::StatusOr<std::vector<storage::NodeReport>> nodes = roster_.CheckIn(own);
    reachable = nodes.ok();
    if (!reachable) continue;  // The last list is the best guess at who can serve replica reads.
    std::erase_if(*nodes, [&](const auto& node) { return node.address == own.address; });
    view_.Update([&](ClusterView::State& state) { state.others = *std::move(nodes); });
  } while (!stopping_.WaitForNotificationWithTimeout(absl::Milliseconds(own.loaded ? 1000 : 100)));
  if (reachable) roster_.Leave(view_.state().self).IgnoreError();
}

}  // namespace rung::service
