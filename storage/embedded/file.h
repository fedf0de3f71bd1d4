// An open file or folder. Every failure is Unavailable, and names the path.

#pragma once

#include <cerrno>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/statusor.h"

namespace rung::storage {

class File {
 public:
  // Takes the flags of open(2). A file that it creates is for its owner alone.
  static absl::StatusOr<File> Open(std::filesystem::path path, int flags);

  File(File&& other) noexcept
      : path_(std::move(other.path_)), descriptor_(std::exchange(other.descriptor_, -1)) {}
  ~File();

  const std::filesystem::path& path() const { return path_; }

  // Returns false if another holds the lock. It lasts as long as the file is open.
  absl::StatusOr<bool> TryLock() const;

  absl::StatusOr<std::string> ReadAll() const;
  absl::Status WriteAt(uint64_t offset, std::string_view bytes) const;
  absl::Status Resize(uint64_t size) const;
  // The contents and the size.
  absl::Status SyncData() const;
  // Asks the kernel to drop the pages that it has cached.
  void Evict() const;

 private:
  File(std::filesystem::path path, int descriptor)
      : path_(std::move(path)), descriptor_(descriptor) {}

  friend absl::Status SyncFolder(const std::filesystem::path& path);

  std::filesystem::path path_;
  int descriptor_;
};

// Makes the names in a folder survive a power cut.
absl::Status SyncFolder(const std::filesystem::path& path);
// Unless it exists. It is for its owner alone; those above it get the usual mode. Syncs nothing.
absl::Status CreatePrivateFolder(const std::filesystem::path& path);
// Creates or replaces a file, durably. A crash leaves either the old contents or the new.
absl::Status ReplaceFile(const std::filesystem::path& path, std::string_view bytes);
absl::StatusOr<std::string> ReadWholeFile(const std::filesystem::path& path);

// Not ErrnoToStatus: the log's contract gives some of its codes a meaning of their own.
absl::Status SystemError(std::string_view action, const std::filesystem::path& path,
                         int error = errno);

}  // namespace rung::storage
