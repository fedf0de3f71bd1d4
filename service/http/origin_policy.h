#pragma once

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "service/http/message.h"

namespace rung::service::http {

// Keeps the pages of other sites from using this one through their visitor's browser. Thread-safe.
//
// Such a page can send a request from its own origin, which the browser names in a header. Or it
// can point its own name at this server (DNS rebinding), and then the Host header has that name.
class OriginPolicy {
 public:
  // `hosts` are the server's own, as NAME or NAME:PORT. With `any_host`, rebinding gains nothing:
  // the page would lack a token, or its name would not be in the certificate.
  OriginPolicy(std::vector<std::string> hosts, bool any_host);

  // Each fails with PermissionDenied.
  absl::Status CheckHost(const HttpRequest& request) const;
  absl::Status CheckOrigin(const HttpRequest& request) const;

 private:
  std::vector<std::string> hosts_;
  bool any_host_;
};

}  // namespace rung::service::http
