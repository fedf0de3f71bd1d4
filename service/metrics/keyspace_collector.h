#pragma once

#include <prometheus/collectable.h>

#include <vector>

#include "service/engine/engine.h"

namespace rung::service {

// Reports what the keyspace holds, at a cost that does not grow with the number of keys.
class KeyspaceCollector final : public prometheus::Collectable {
 public:
  explicit KeyspaceCollector(Engine& engine) : engine_(engine) {}

  std::vector<prometheus::MetricFamily> Collect() const override;

 private:
  Engine& engine_;
};

}  // namespace rung::service
