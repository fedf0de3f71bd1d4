// A failed call gives an absl::Status with gRPC's code and the server's message. These tell more.
#pragma once

#include <string>

#include "absl/status/status.h"

namespace rung {

// One of the reasons in rung/v1/error.proto, such as "WRONG_TYPE", or empty.
std::string ErrorReason(const absl::Status& status);

// Whether the call was a write that may have been applied although it failed.
bool InDoubt(const absl::Status& status);

}  // namespace rung
