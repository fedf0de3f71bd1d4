#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <deque>
#include <memory>
#include <string>

#include "absl/status/status.h"
#include "core/base/time.h"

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
class PageServer;

// The series of one method. It keeps their handles, because looking one up by its labels costs
// more than running a command. Thread-safe.
class MethodMetrics {
 public:
  MethodMetrics(std::string method, prometheus::Family<prometheus::Histogram>& durations,
                prometheus::Family<prometheus::Counter>& totals);

  void Observe(absl::StatusCode code, std::chrono::nanoseconds duration);
  // For the end of a stream, whose length is no latency.
  void Count(absl::StatusCode code);

 private:
  const std::string method_;
  prometheus::Family<prometheus::Histogram>& durations_;
  prometheus::Family<prometheus::Counter>& totals_;
  // Made on first use, which keeps unused methods and codes out of every scrape.
  std::atomic<prometheus::Histogram*> duration_{};
  std::array<std::atomic<prometheus::Counter*>, 17> total_by_code_{};
};

// Everything that /metrics shows.
class Metrics {
 public:
  explicit Metrics(Engine& engine);
  ~Metrics();

  // Call while setting up, once for each method.
  MethodMetrics& AddMethod(std::string method);
  // How long after its due time a task was first delivered. Thread-safe.
  void ObserveLateness(Duration lateness);

  struct Process {
    std::string version;
    std::string data_dir;  // Empty: nothing is kept on disk.
    const ClusterView* cluster = nullptr;
  };
  // Opens /metrics and /healthz, which tells probes that the server is ready. So call this last.
  absl::Status Serve(const std::string& address, const Process& process);

 private:
  Engine& engine_;
  std::shared_ptr<prometheus::Registry> registry_;
  prometheus::Family<prometheus::Histogram>& durations_;
  prometheus::Family<prometheus::Counter>& totals_;
  prometheus::Histogram& lateness_;
  std::deque<MethodMetrics> methods_;
  std::unique_ptr<PageServer> server_;
};

}  // namespace rung::service
