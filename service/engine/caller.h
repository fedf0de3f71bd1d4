#pragma once

#include <atomic>
#include <string>

#include "absl/status/status.h"
#include "core/access/grant.h"

namespace rung::service {

// Who a request is from. A caller outlives every request, and changes only by being revoked.
struct Caller {
  std::string name;  // Request ids are scoped to it.
  Grant grant;
  std::atomic<bool> revoked = false;
};

// Everyone, on a server without tokens.
inline const Caller kAnonymous;

inline absl::Status TokenRevoked() {
  return absl::UnauthenticatedError("the token has been removed or changed");
}

}  // namespace rung::service
