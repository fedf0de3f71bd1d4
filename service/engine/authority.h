#pragma once

#include <cstdint>

#include "absl/status/status.h"
#include "core/base/reason.h"

namespace rung::service {

// What a server can vouch for, and so the least that a request needs of it. A lone server leads.
enum class Authority : uint8_t {
  kNone,     // It is loading, or has writes that it could not commit.
  kReplica,  // Its data is committed, but may be old.
  kLeader,
};

// For a request that needs more. None of it has run, so it is safe to send elsewhere.
inline absl::Status NotLeader() {
  return ErrorFor(Reason::kNotLeader,
                  "the cluster has no leader just now, or cannot reach its database; try again");
}

// For a write in a request that a replica runs.
inline absl::Status ReadOnly() {
  return ErrorFor(Reason::kReadOnly, "You can't write against a read only replica.");
}

}  // namespace rung::service
