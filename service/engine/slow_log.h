#pragma once

#include <chrono>

#include "core/base/time.h"
#include "service/engine/request.h"
#include "service/log/logging.h"

namespace rung::service {

// Logs a request that took long from Submit to Done, unless it asked to wait. Thread-safe.
class SlowLog {
 public:
  explicit SlowLog(Duration threshold) : threshold_(threshold) {}

  void Begin(Request& request) const {
    if (Times(request)) request.submitted = std::chrono::steady_clock::now();
  }
  void End(const Request& request);

 private:
  bool Times(const Request& request) const {
    return threshold_ > Duration::zero() && request.wait == Duration::zero();
  }

  const Duration threshold_;
  ThrottledLog log_;
};

}  // namespace rung::service
