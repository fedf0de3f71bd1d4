// The log that several nodes share, in PostgreSQL, which replicates it and fences old writers.
//
// Every call ends within 2 s, and 1 s more for every 4 MiB moved. A failure of the database or the
// network is Unavailable; nothing is retried, and the next call connects again. Calls share one
// connection, and so run one at a time; ForLongReads has a second. No message shows the password.

#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "storage/log/record_log.h"

namespace rung::storage {

struct PostgresOptions {
  std::string connection;        // For libpq. The first schema in its search_path holds the log.
  bool allow_data_loss = false;  // Accepts a database that can lose what it has committed.
};

// Creates Rung's tables if they are missing. InvalidArgument if the connection string is malformed,
// Unavailable if the database cannot be reached or refuses us, and FailedPrecondition if it can
// lose commits, has tables of a newer version, or gives the role nowhere to create them.
absl::StatusOr<std::unique_ptr<RecordLog>> OpenPostgresLog(const PostgresOptions& options);

}  // namespace rung::storage
