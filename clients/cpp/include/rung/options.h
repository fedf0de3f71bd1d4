#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"

namespace rung {

// Certificates and keys are PEM text, not paths.
struct TlsOptions {
  std::string ca;           // The default is to trust the system's authorities.
  std::string certificate;  // With `key`, for a server that asks for a client certificate.
  std::string key;
  std::string server_name;  // In the server's certificate. The default is the address's host.
};

struct ClientOptions {
  // HOST:PORT or unix:PATH, of a server or of the nodes of one cluster.
  std::vector<std::string> addresses = {"127.0.0.1:7400"};
  // A token's secret. Without `tls` it crosses the network in clear.
  std::string token;
  std::optional<TlsOptions> tls;

  // How long a call may take, retries included, on top of any `wait` in its request. A call that
  // works in slices, such as Purge, gets at least five minutes.
  std::chrono::milliseconds timeout = std::chrono::seconds(10);
  // Spreads reads over the nodes, whose answers may be a little old.
  bool replica = false;
  // If false, each call is sent once and by itself. It fails as soon as no server can be reached,
  // and a watch ends with its connection.
  bool retry = true;

  // Bounds on the calls under way. Past either, a call fails at once with RESOURCE_EXHAUSTED.
  size_t max_pending_calls = 100'000;
  size_t max_pending_bytes = 64 << 20;

  // Gives the W3C trace context of the calling thread, or nothing. Each task that a call schedules
  // gets it as its header "traceparent", unless it has one.
  std::function<std::string()> traceparent;
};

// Each overrides the client's option of the same name.
struct CallOptions {
  std::optional<std::chrono::milliseconds> timeout;
  std::optional<bool> replica;
  std::optional<bool> retry;
};

// INVALID_ARGUMENT if no client could use them. Every call of such a client fails in the same way.
absl::Status CheckOptions(const ClientOptions& options);
// Left to gRPC, a missing port would be 443, and a URL a host's name.
absl::Status CheckAddress(std::string_view address);

}  // namespace rung
