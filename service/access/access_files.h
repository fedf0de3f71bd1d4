#pragma once

#include <string>

namespace rung::service {

// Each is empty if it was not given.
struct AccessFiles {
  std::string tokens;
  std::string tls_cert;
  std::string tls_key;
  std::string tls_client_ca;
};

}  // namespace rung::service
