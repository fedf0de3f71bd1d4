// Turns the server's errors into statuses, and says what each means for the request that got it.
#pragma once

#include <grpcpp/support/status.h>

#include "absl/status/status.h"
#include "rung/errors.h"
#include "rung/v1/error.pb.h"

namespace rung::client_internal {

// Every way in which gRPC reports a broken connection becomes UNAVAILABLE.
absl::Status FromGrpc(const grpc::Status& status);
absl::Status FromReply(const v1::Error& error);
absl::Status WithReason(absl::Status status, const std::string& reason);

// Whether the same request may succeed if it is sent again.
bool IsTransient(const absl::Status& status);
// Whether a request that was sent may have run, although this was its answer.
bool MayHaveRun(const absl::Status& status);
// The same error, for a write that may have been applied.
absl::Status MarkedInDoubt(absl::Status status);

// The error of a call that has run out of time. `cause` is the last failure that it met, or OK.
absl::Status DeadlinePassed(bool sent, bool writes, const absl::Status& cause);

}  // namespace rung::client_internal
