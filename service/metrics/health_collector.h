#pragma once

#include <prometheus/collectable.h>

#include <vector>

#include "service/engine/engine.h"
#include "service/metrics/scrape.h"

namespace rung::service {

// The page for probes. It takes the engine's lock, so a server that is stuck does not answer.
class HealthCollector final : public prometheus::Collectable {
 public:
  explicit HealthCollector(Engine& engine) : engine_(engine) {}

  std::vector<prometheus::MetricFamily> Collect() const override {
    engine_.Inspect([](Keyspace& /*keyspace*/) {});
    Scrape scrape;
    scrape.Gauge("rung_ready", "Always 1.").Add(1);
    return std::move(scrape).Finish();
  }

 private:
  Engine& engine_;
};

}  // namespace rung::service
