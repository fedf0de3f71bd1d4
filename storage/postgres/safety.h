// Whether a database keeps what it has committed through a crash and through its own failover.

#pragma once

#include "absl/status/status.h"
#include "storage/postgres/database.h"

namespace rung::storage::postgres {

// FailedPrecondition if fsync is off, or if there are standbys and commits wait for none of them.
// Needs no privilege.
absl::Status CheckKeepsCommits(Database& database);

}  // namespace rung::storage::postgres
