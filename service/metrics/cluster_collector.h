#pragma once

#include <prometheus/collectable.h>

#include <chrono>
#include <vector>

#include "service/cluster/cluster_view.h"
#include "service/metrics/scrape.h"

namespace rung::service {

class ClusterCollector final : public prometheus::Collectable {
 public:
  explicit ClusterCollector(const ClusterView& cluster) : cluster_(cluster) {}

  std::vector<prometheus::MetricFamily> Collect() const override {
    const ClusterView::State state = cluster_.state();
    Scrape scrape;
    scrape.Gauge("rung_replica_lag_seconds", "Time since this node had every committed write.")
        .Add(std::chrono::duration<double>(cluster_.OwnReport().lag).count());
    scrape.Gauge("rung_log_epoch", "Rises whenever a node takes or gives up the lead.")
        .Add(state.epoch);
    scrape.Gauge("rung_log_position", "The last record in this node's memory.").Add(state.position);
    scrape.Gauge("rung_database_reachable", "1 if the last call to the database succeeded.")
        .Add(state.database_reachable ? 1 : 0);
    scrape.Counter("rung_forwarded_total", "Calls and streams sent on to another node.")
        .Add(cluster_.forwarded_calls);
    scrape.Counter("rung_forward_failures_total", "Calls that failed on their way to the leader.")
        .Add(cluster_.forward_failures);
    return std::move(scrape).Finish();
  }

 private:
  const ClusterView& cluster_;
};

}  // namespace rung::service
