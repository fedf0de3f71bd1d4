// Errors to gRPC and back. A reason travels in the status details, as google.rpc.ErrorInfo.
#pragma once

#include <grpcpp/support/status.h>

#include "absl/status/status.h"

namespace rung::service {

grpc::Status ToGrpc(const absl::Status& status);
absl::Status FromGrpc(const grpc::Status& status);

}  // namespace rung::service
