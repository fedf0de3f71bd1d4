// The log of a lone server: a run of segment files in a data folder.

#pragma once

#include <filesystem>
#include <memory>

#include "storage/log/record_log.h"

namespace rung::storage {

// Creates the folder if need be, and locks it for as long as the log lives. Refuses one that is in
// use, in a newer format, or damaged (DataLoss). No data is written until Acquire, so a start that
// finds damage leaves every file as it was.
absl::StatusOr<std::unique_ptr<RecordLog>> OpenEmbeddedLog(const std::filesystem::path& path);

}  // namespace rung::storage
