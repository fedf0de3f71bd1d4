#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "core/base/time.h"
#include "storage/mutex.h"

namespace prometheus {
class Counter;
class Histogram;
class Registry;
template <typename T>
class Family;
}  // namespace prometheus

namespace rung::service {

class ClusterView;
class Engine;

// The series of one method. It keeps their handles, because looking one up by its labels costs
// more than running a command. Thread-safe.
class MethodMetrics {
 public:
  MethodMetrics(std::string method, bool may_wait,
                prometheus::Family<prometheus::Histogram>& durations,
                prometheus::Family<prometheus::Counter>& totals);

  void Observe(absl::StatusCode code, std::chrono::nanoseconds duration);
  // For the end of a stream, whose length is no latency.
  void Count(absl::StatusCode code);

 private:
  friend class Metrics;

  const std::string method_;
  const bool may_wait_;
  prometheus::Family<prometheus::Histogram>& durations_;
  prometheus::Family<prometheus::Counter>& totals_;
  // Made on first use, which keeps unused methods and codes out of every scrape.
  std::atomic<prometheus::Histogram*> duration_{};
  std::array<std::atomic<prometheus::Counter*>, 17> total_by_code_{};
};

// Everything that /metrics shows. Thread-safe.
class Metrics {
 public:
  explicit Metrics(Engine& engine);
  ~Metrics();

  // Call once for each method. The times of one that `may_wait` for a key are no latency.
  MethodMetrics& AddMethod(std::string method, bool may_wait = false);
  // How long after its due time a task was first delivered.
  void ObserveLateness(Duration lateness);

  struct Histogram {
    std::vector<double> bounds;   // In seconds.
    std::vector<int64_t> counts;  // Not cumulative. The last is for what is over every bound.
    double sum = 0;
  };
  struct Totals {
    std::map<std::string, std::map<absl::StatusCode, int64_t>> requests;  // By method.
    Histogram latency;
    Histogram lateness;
  };
  // Since the process started.
  Totals totals() const;

  struct Process {
    std::string version;
    std::string data_dir;  // Empty: nothing is kept on disk.
    const ClusterView* cluster = nullptr;
  };
  // By path, the function that writes a page of the metrics port.
  using Pages = std::map<std::string, std::function<std::string()>>;
  Pages PagesFor(const Process& process) const;

 private:
  Engine& engine_;
  std::shared_ptr<prometheus::Registry> registry_;
  prometheus::Family<prometheus::Histogram>& durations_;
  prometheus::Family<prometheus::Counter>& totals_;
  prometheus::Histogram& lateness_;
  mutable Mutex mutex_;
  std::deque<MethodMetrics> methods_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace rung::service
