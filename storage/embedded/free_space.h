// The room left on a folder's disk. Asking the file system can take a round trip, so it is asked
// ten times a second at most, and told of the log's own writes in between. Not thread-safe.

#pragma once

#include <sys/statvfs.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <filesystem>
#include <optional>

namespace rung::storage {

class FreeSpace {
 public:
  // Nothing, if the file system does not say.
  std::optional<uint64_t> bytes() const { return bytes_; }

  void Refresh(const std::filesystem::path& folder) {
    const auto now = std::chrono::steady_clock::now();
    if (now < stale_at_) return;
    stale_at_ = now + std::chrono::milliseconds(100);
    struct statvfs disk {};
    if (statvfs(folder.c_str(), &disk) == 0 && disk.f_blocks > 0) {
      bytes_ = uint64_t{disk.f_bavail} * disk.f_frsize;
    }
  }

  void Take(uint64_t bytes) {
    if (bytes_) *bytes_ -= std::min(*bytes_, bytes);
  }
  void Release(uint64_t bytes) {
    if (bytes_) *bytes_ += bytes;
  }

 private:
  std::optional<uint64_t> bytes_;
  std::chrono::steady_clock::time_point stale_at_;
};

}  // namespace rung::storage
