#pragma once

#include <prometheus/metric_family.h>

#include <cstdint>
#include <limits>
#include <span>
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

  // `counts` has one more item than `bounds`, for what is over the last.
  void Histogram(std::string name, std::string help, std::span<const double> bounds,
                 std::span<const uint64_t> counts, double sum) {
    families_.push_back({std::move(name), std::move(help), prometheus::MetricType::Histogram});
    prometheus::ClientMetric::Histogram& histogram =
        families_.back().metric.emplace_back().histogram;
    histogram.sample_sum = sum;
    for (size_t i = 0; i < counts.size(); ++i) {
      histogram.sample_count += counts[i];
      const double bound = i < bounds.size() ? bounds[i] : std::numeric_limits<double>::infinity();
      histogram.bucket.push_back({histogram.sample_count, bound});
    }
  }

  std::vector<prometheus::MetricFamily> Finish() && { return std::move(families_); }

 private:
  std::vector<prometheus::MetricFamily> families_;
};

}  // namespace rung::service
