#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "service/api/method_table.h"
#include "service/calls/call_manager.h"

namespace rung::service {

// Serves a method table over gRPC, with reflection and health checks.
class GrpcServer {
 public:
  static absl::StatusOr<std::unique_ptr<GrpcServer>> Start(const std::string& address,
                                                           const MethodTable& methods,
                                                           CallManager& calls);

  // Closes the port, tells clients to start their next calls elsewhere, and allows a moment for the
  // calls that they have sent already. Those are served as usual.
  virtual void SendClientsAway() = 0;

  // Reports NOT_SERVING, ends streams with Unavailable, and gives the calls under way on any port a
  // moment to finish. Drain the engine first, and keep it running until this returns.
  virtual ~GrpcServer() = default;
};

}  // namespace rung::service
