#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "service/engine/engine.h"
#include "service/metrics/metrics.h"
#include "service/resp/session/client.h"

namespace rung::service {

// Serves the Redis protocol, on one thread of its own.
class RespServer {
 public:
  static absl::StatusOr<std::unique_ptr<RespServer>> Start(const std::string& address,
                                                           const resp::Settings& settings,
                                                           Engine& engine, Metrics& metrics,
                                                           const Access& access);

  // Call every so often: closes the connections of revoked callers, of clients that never log in,
  // and of those that hold scarce room.
  virtual void Sweep() = 0;

  // Lets the requests under way finish, and closes every connection. Drain the engine first, and
  // keep it running until this returns.
  virtual ~RespServer() = default;
};

}  // namespace rung::service
