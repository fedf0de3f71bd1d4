// The folder of an embedded log: its lock, and the small state file beside the database.
//
// The state file holds the format version and a LogState. Its head is a witness: it is written
// after a record is on disk, so a database that ends before it has lost a committed record. The
// file fits one disk sector, and so is overwritten whole or not at all. Not thread-safe.

#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "storage/log/log.h"

namespace rung::storage {

class DataFolder {
 public:
  // Creates the folder if need be. Fails if it is locked already, or if its state file is missing,
  // damaged or in a newer format.
  static absl::StatusOr<std::unique_ptr<DataFolder>> Lock(const std::filesystem::path& path);

  DataFolder(const DataFolder&) = delete;
  DataFolder& operator=(const DataFolder&) = delete;
  ~DataFolder();

  std::string path() const { return path_; }
  std::string database_path() const { return path_ / "log"; }

  // What the state file held when the folder was locked.
  const LogState& saved() const { return saved_; }

  absl::Status Save(const LogState& state);

  // Survives the death of the process. After a power cut the file may hold an earlier state.
  absl::Status SaveWithoutSync(const LogState& state);

 private:
  explicit DataFolder(std::filesystem::path path) : path_(std::move(path)) {}

  std::string state_path() const { return path_ / "state"; }

  absl::Status TakeLock();
  absl::Status CreateStateFile();
  absl::Status LoadStateFile();

  const std::filesystem::path path_;
  int folder_fd_ = -1;
  int state_fd_ = -1;
  LogState saved_;
};

}  // namespace rung::storage
