#pragma once

#include <prometheus/collectable.h>

#include <string>
#include <utility>
#include <vector>

namespace rung::service {

// Reports what this process takes from its machine, under the names that Prometheus's own clients
// use, and the room left on its disk.
class ProcessCollector final : public prometheus::Collectable {
 public:
  // An empty `data_dir` means that there is no disk to report.
  ProcessCollector(std::string version, std::string data_dir)
      : version_(std::move(version)), data_dir_(std::move(data_dir)) {}

  std::vector<prometheus::MetricFamily> Collect() const override;

 private:
  const std::string version_;
  const std::string data_dir_;
};

}  // namespace rung::service
