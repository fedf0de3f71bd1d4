#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "service/api/method_table.h"

namespace rung::service {

class Access;
class ClusterView;

// Serves a method table over gRPC, with reflection and health checks. In a `cluster`, it forwards
// what this node cannot answer.
class GrpcServer {
 public:
  static absl::StatusOr<std::unique_ptr<GrpcServer>> Start(const std::string& address,
                                                           const MethodTable& methods,
                                                           const Access& access,
                                                           const ClusterView* cluster);

  // Call every so often: ends the streams of revoked callers, and calls that hold scarce room.
  virtual void Sweep(bool tokens_changed) = 0;

  // Call before the engine is drained. The calls that it then refuses go to another node.
  virtual void BeginLeaving() = 0;
  // Closes the port, tells clients to start their next calls elsewhere, and allows a moment for the
  // calls that they have sent already. Those are served as usual.
  virtual void SendClientsAway() = 0;

  // Reports NOT_SERVING, ends streams with Unavailable, and gives the calls under way a moment to
  // finish. Drain the engine first, and keep it running until this returns.
  virtual ~GrpcServer() = default;
};

}  // namespace rung::service
