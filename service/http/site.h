#pragma once

#include <cstddef>

#include "absl/status/status.h"
#include "service/http/message.h"

namespace rung::service::http {

class Connection;

// What an HTTP port serves. Thread-safe.
class Site {
 public:
  virtual ~Site() = default;

  // Whether to read on, asked again and again while a body that is not small comes in.
  virtual absl::Status AdmitLargeBody(const HttpRequest& request) const = 0;
  // Responds on the connection, or has it Await a response.
  virtual void Serve(HttpRequest request, Connection& connection) const = 0;
};

}  // namespace rung::service::http
