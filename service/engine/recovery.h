// Fills an empty engine, before it serves.
#pragma once

#include <istream>

#include "absl/status/statusor.h"
#include "service/engine/engine.h"
#include "storage/store.h"

namespace rung::service {

// Loads the data in `log`, and has the engine keep it there from now on; a LogThread must follow.
absl::StatusOr<storage::Recovered> Recover(Engine& engine, storage::RecordLog& log,
                                           const storage::Store::Options& options);

// Loads a backup into an empty store, whole or not at all, and returns when it was taken. After a
// failure the engine must not be used. The message continues a sentence about the backup.
absl::StatusOr<WallTime> Restore(Engine& engine, std::istream& backup);

}  // namespace rung::service
