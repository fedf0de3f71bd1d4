#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "service/http/http_server.h"
#include "service/metrics/metrics.h"

namespace rung::service {

// Opens the metrics port. It has a thread of its own, and neither tokens nor TLS. `hosts` are as
// for ServeApi.
absl::StatusOr<std::unique_ptr<HttpServer>> ServeMetrics(const std::string& address,
                                                         std::vector<std::string> hosts,
                                                         Metrics::Pages pages,
                                                         ClientMemory& client_memory);

}  // namespace rung::service
