// How gRPC meets Access.
#pragma once

#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server_context.h>

#include <memory>

#include "absl/status/statusor.h"
#include "service/access/access.h"

namespace rung::service {

// With TLS, each handshake uses the certificates that `access` has at that moment.
std::shared_ptr<grpc::ServerCredentials> CredentialsFor(const Access& access);

// The caller that a call's bearer token stands for. Fails with Unauthenticated.
absl::StatusOr<const Caller*> Authenticate(const grpc::ServerContext& call, const Access& access);

}  // namespace rung::service
