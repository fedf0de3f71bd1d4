#include "service/engine/slow_log.h"

#include <iterator>

namespace rung::service {

void SlowLog::End(const Request& request) {
  if (!Times(request) || request.operations.empty()) return;
  const auto taken = std::chrono::steady_clock::now() - request.submitted;
  if (taken < threshold_) return;

  const Operation& first = *request.operations.front();
  std::string_view first_key;
  first.VisitKeys([&](std::string_view key) {
    if (first_key.empty()) first_key = key.substr(0, kMaxKeyBytes);
  });
  log_.Warn("slow request", {{"duration_ms", taken / std::chrono::milliseconds(1)},
                             {"command", first.info().name},
                             {"key", first_key},
                             {"operations", std::ssize(request.operations)},
                             {"caller", request.caller->name}});
}

}  // namespace rung::service
