// Rung's tables and functions in PostgreSQL. docs/storage-format.md describes them.

#pragma once

#include "absl/status/status.h"
#include "storage/postgres/database.h"

namespace rung::storage::postgres {

// Creates them in the first schema of the search path, unless they are there. Several nodes may
// call it at once. FailedPrecondition if they are of a newer version, or the role may not.
absl::Status EnsureSchema(Database& database);

// Keeps older servers from starting on them. For the node that has just become the writer: until
// then, the nodes of an older version go on using them.
absl::Status RaiseSchemaVersion(Database& database);

}  // namespace rung::storage::postgres
