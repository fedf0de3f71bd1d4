#include "service/metrics/metrics.h"

#include <prometheus/counter.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>
#include <sstream>
#include <vector>

#include "service/metrics/cluster_collector.h"
#include "service/metrics/health_collector.h"
#include "service/metrics/keyspace_collector.h"
#include "service/metrics/process_collector.h"

namespace rung::service {
namespace {

prometheus::Histogram::BucketBoundaries SecondsBuckets() {
  return {10e-6, 25e-6, 50e-6, 100e-6, 250e-6, 500e-6, 0.001, 0.0025, 0.005, 0.01,
          0.025, 0.05,  0.1,   0.25,   0.5,    1,      2.5,   10,     60,    600};
}

double InSeconds(std::chrono::duration<double> span) { return span.count(); }

Metrics::Histogram EmptyHistogram() {
  return {SecondsBuckets(), std::vector<int64_t>(SecondsBuckets().size() + 1)};
}

void AddTo(Metrics::Histogram& total, const prometheus::Histogram& part) {
  const prometheus::ClientMetric::Histogram seen = part.Collect().histogram;
  total.sum += seen.sample_sum;
  uint64_t below = 0;
  for (size_t i = 0; i < total.counts.size(); ++i) {
    total.counts[i] += static_cast<int64_t>(seen.bucket[i].cumulative_count - below);
    below = seen.bucket[i].cumulative_count;
  }
}

using Collectors = std::vector<std::shared_ptr<prometheus::Collectable>>;

std::string PageOf(const Collectors& collectors) {
  std::ostringstream page;
  for (const auto& collector : collectors) {
    prometheus::TextSerializer().Serialize(page, collector->Collect());
  }
  return std::move(page).str();
}

}  // namespace

MethodMetrics::MethodMetrics(std::string method, bool may_wait,
                             prometheus::Family<prometheus::Histogram>& durations,
                             prometheus::Family<prometheus::Counter>& totals)
    : method_(std::move(method)), may_wait_(may_wait), durations_(durations), totals_(totals) {}

void MethodMetrics::Observe(absl::StatusCode code, std::chrono::nanoseconds duration) {
  if (duration_ == nullptr) duration_ = &durations_.Add({{"method", method_}}, SecondsBuckets());
  duration_.load()->Observe(InSeconds(duration));
  Count(code);
}

void MethodMetrics::Count(absl::StatusCode code) {
  std::atomic<prometheus::Counter*>& total = total_by_code_.at(static_cast<size_t>(code));
  if (total == nullptr) {
    total = &totals_.Add({{"method", method_}, {"code", absl::StatusCodeToString(code)}});
  }
  total.load()->Increment();
}

Metrics::Metrics(Engine& engine)
    : engine_(engine),
      registry_(std::make_shared<prometheus::Registry>()),
      durations_(prometheus::BuildHistogram()
                     .Name("rung_request_duration_seconds")
                     .Help("Time from receiving a request to having its reply, waits included.")
                     .Register(*registry_)),
      totals_(prometheus::BuildCounter()
                  .Name("rung_requests_total")
                  .Help("Requests answered. A batch counts once.")
                  .Register(*registry_)),
      lateness_(prometheus::BuildHistogram()
                    .Name("rung_task_lateness_seconds")
                    .Help("Time from a task's due time to its first lease.")
                    .Register(*registry_)
                    .Add({}, SecondsBuckets())) {}

Metrics::~Metrics() = default;

MethodMetrics& Metrics::AddMethod(std::string method, bool may_wait) {
  const MutexLock lock(mutex_);
  return methods_.emplace_back(std::move(method), may_wait, durations_, totals_);
}

void Metrics::ObserveLateness(Duration lateness) { lateness_.Observe(InSeconds(lateness)); }

Metrics::Totals Metrics::totals() const {
  Totals totals{.latency = EmptyHistogram(), .lateness = EmptyHistogram()};
  AddTo(totals.lateness, lateness_);
  const MutexLock lock(mutex_);
  for (const MethodMetrics& method : methods_) {
    if (method.duration_ != nullptr && !method.may_wait_) AddTo(totals.latency, *method.duration_);
    for (size_t code = 0; code < method.total_by_code_.size(); ++code) {
      if (const prometheus::Counter* count = method.total_by_code_[code]) {
        totals.requests[method.method_][static_cast<absl::StatusCode>(code)] =
            static_cast<int64_t>(count->Value());
      }
    }
  }
  return totals;
}

Metrics::Pages Metrics::PagesFor(const Process& process) const {
  Collectors all = {registry_, std::make_shared<KeyspaceCollector>(engine_),
                    std::make_shared<ProcessCollector>(process.version, process.data_dir)};
  if (process.cluster != nullptr)
    all.push_back(std::make_shared<ClusterCollector>(*process.cluster));
  const Collectors health = {std::make_shared<HealthCollector>(engine_)};
  return {{"/metrics", [all] { return PageOf(all); }},
          {"/healthz", [health] { return PageOf(health); }}};
}

}  // namespace rung::service
