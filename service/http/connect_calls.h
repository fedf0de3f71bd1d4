// Calls in the Connect protocol: https://connectrpc.com/docs/protocol
#pragma once

#include <algorithm>
#include <chrono>
#include <memory>
#include <optional>

#include "service/calls/route.h"
#include "service/http/connection.h"
#include "service/http/message.h"

namespace rung::service::http {

enum class Format { kProto, kJson };

struct ConnectCall {
  HttpRequest request;
  Format format;
  std::shared_ptr<Connection> connection;
};

// Each responds on the connection in its own time.
void StartUnaryCall(const Route& route, ConnectCall&& call);
void StartStreamCall(const Route& route, ConnectCall&& call);

// Nothing, for a call with no Connect-Timeout-Ms.
inline std::optional<Duration> TimeLeft(const HttpRequest& request) {
  if (request.expires == std::chrono::system_clock::time_point::max()) return std::nullopt;
  const auto left = request.expires - std::chrono::system_clock::now();
  return std::max(std::chrono::ceil<Duration>(left), Duration::zero());
}

inline absl::Status TimedOut() {
  return absl::DeadlineExceededError(
      "the call's Connect-Timeout-Ms has passed; a write may or may not have been applied");
}

}  // namespace rung::service::http
