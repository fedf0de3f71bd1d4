// The embedded log: a RocksDB database from sequence number to record, in a data folder.

#pragma once

#include <filesystem>
#include <memory>

#include "storage/log/log.h"

namespace rocksdb {
class Env;
}

namespace rung::storage {

// Creates the folder if need be, and locks it for as long as the log lives. Refuses one that is in
// use, in a newer format, or damaged (DataLoss). The database stays read-only until Acquire, so a
// start that finds damage leaves every file as it was.
//
// `env` stands in for the operating system in tests.
absl::StatusOr<std::unique_ptr<Log>> OpenRocksDbLog(const std::filesystem::path& path,
                                                    rocksdb::Env* env = nullptr);

}  // namespace rung::storage
