#pragma once

#include <grpcpp/security/server_credentials.h>

#include <memory>

#include "service/access/access.h"

namespace rung::service {

// With TLS, each handshake uses the certificates that `access` has at that moment.
std::shared_ptr<grpc::ServerCredentials> CredentialsFor(const Access& access);

}  // namespace rung::service
