#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "service/api/method_table.h"
#include "service/calls/call_manager.h"
#include "service/http/http_server.h"

namespace rung::service {

// Opens the HTTP port: the console, and the table's unary and server-streaming methods in the
// Connect protocol. `hosts` are the names that the server goes by, besides that in `address`.
absl::StatusOr<std::unique_ptr<HttpServer>> ServeApi(const std::string& address,
                                                     std::vector<std::string> hosts,
                                                     const MethodTable& methods,
                                                     CallManager& calls);

}  // namespace rung::service
