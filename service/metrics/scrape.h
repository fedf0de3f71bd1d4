#pragma once

#include <prometheus/metric_family.h>

#include <string>
#include <utility>
#include <vector>

namespace rung::service {

// Builds the answer to one scrape from figures that are kept elsewhere.
class Scrape {
 public:
  using Labels = std::vector<prometheus::ClientMetric::Label>;

  // Each starts a family, which the calls to Add that follow go into.
  Scrape& Gauge(std::string name, std::string help) {
    families_.push_back({std::move(name), std::move(help), prometheus::MetricType::Gauge});
    return *this;
  }
  Scrape& Counter(std::string name, std::string help) {
    families_.push_back({std::move(name), std::move(help), prometheus::MetricType::Counter});
    return *this;
  }

  void Add(double value, Labels labels = {}) {
    prometheus::ClientMetric& metric = families_.back().metric.emplace_back();
    metric.label = std::move(labels);
    metric.gauge.value = metric.counter.value = value;
  }

  std::vector<prometheus::MetricFamily> Finish() && { return std::move(families_); }

 private:
  std::vector<prometheus::MetricFamily> families_;
};

}  // namespace rung::service
