#pragma once

#include <sys/types.h>

#include <climits>
#include <filesystem>
#include <map>
#include <string>

namespace rung::storage {

std::string ReadFile(const std::filesystem::path& path);
void WriteFile(const std::filesystem::path& path, std::string_view bytes);

// While one lives, it takes this program's syncs, and so knows what a power cut would leave.
class WatchedDisk {
 public:
  WatchedDisk();
  WatchedDisk(const WatchedDisk&) = delete;
  ~WatchedDisk();

  // Lets this many more syncs succeed.
  void FailSyncsAfter(int syncs) { syncs_left_ = syncs; }
  void Mend() { syncs_left_ = INT_MAX; }

  // Leaves in `folder` only the names and the bytes that were synced.
  void CutThePower(const std::filesystem::path& folder);

  // As fsync(2).
  int Sync(int descriptor);

 private:
  void Rebuild(const std::filesystem::path& folder) const;

  int syncs_left_ = INT_MAX;
  std::map<std::filesystem::path, std::map<std::filesystem::path, ino_t>> names_;
  std::map<ino_t, std::string> contents_;
};

}  // namespace rung::storage
