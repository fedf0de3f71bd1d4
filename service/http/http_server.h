#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "service/calls/call_manager.h"
#include "service/http/site.h"

namespace rung::service {

// Serves a site over HTTP/1.1. A connection that waits takes no thread.
class HttpServer {
 public:
  struct Options {
    std::string flag;  // The one that gave the address, for errors.
    std::string address;
    std::unique_ptr<const http::Site> site;
    ClientMemory& client_memory;
    size_t max_connections;
    // A connection then gets one response, and at the limit the oldest makes way for a new one. So
    // clients that send nothing cannot keep out a probe.
    bool one_request_each = false;
    // For a site that serves calls. It brings TLS, forwarding, and more than one thread.
    CallManager* calls = nullptr;
  };

  static absl::StatusOr<std::unique_ptr<HttpServer>> Start(Options options);

  // Closes the port, has each response from now on close its connection, and allows a moment for
  // the requests that clients have sent already.
  virtual void SendClientsAway() = 0;

  // Cuts off the calls that are left. Keep the engine running until this returns.
  virtual ~HttpServer() = default;
};

}  // namespace rung::service
