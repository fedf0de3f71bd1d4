#pragma once

#include <sys/types.h>

#include <climits>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <random>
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
  // Takes all that is in `folder` for synced.
  void SyncAll(const std::filesystem::path& folder);

  // Leaves in `folder` what was synced. With a seed other than 0, it also leaves a random choice of
  // the unsynced names and bytes, so that every unsynced write may be torn anywhere.
  void CutThePower(const std::filesystem::path& folder, uint64_t seed = 0);

  // As fsync(2).
  int Sync(int descriptor);

  // What statvfs(3) reports as free.
  std::optional<uint64_t> free_bytes;

 private:
  using Names = std::map<std::filesystem::path, ino_t>;
  using Tree = std::map<std::filesystem::path, std::optional<std::string>>;  // None: a folder.

  struct Inode {
    int descriptor;  // Keeps the number from being used again.
    std::string synced;
  };

  Names List(const std::filesystem::path& folder);
  ino_t Watch(const std::filesystem::path& file);
  void SyncPath(const std::filesystem::path& path);
  void CollectSurvivors(const std::filesystem::path& folder, Tree& survivors);
  std::string SurvivingBytes(const Inode& inode);
  bool UnsyncedSurvives() { return random_ && (*random_)() % 2 == 0; }

  int syncs_left_ = INT_MAX;
  std::map<std::filesystem::path, Names> synced_names_;
  std::map<ino_t, Inode> inodes_;
  std::optional<std::mt19937_64> random_;
};

}  // namespace rung::storage
