#include "tests/storage/embedded/watched_disk.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <sstream>

namespace rung::storage {
namespace {

namespace fs = std::filesystem;

constexpr ino_t kAFolder = 0;

WatchedDisk* watched_disk = nullptr;

int SyncOrWatch(int descriptor) {
  return watched_disk ? watched_disk->Sync(descriptor)
                      : static_cast<int>(syscall(SYS_fsync, descriptor));
}

fs::path PathOf(int descriptor) { return "/proc/self/fd/" + std::to_string(descriptor); }

int DescribeDisk(const char* path, struct statvfs* disk) {
  const int descriptor = open(path, O_RDONLY);
  const int result = fstatvfs(descriptor, disk);
  close(descriptor);
  if (watched_disk && watched_disk->free_bytes) {
    disk->f_bavail = *watched_disk->free_bytes / disk->f_frsize;
  }
  return result;
}

}  // namespace

std::string ReadFile(const fs::path& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path).rdbuf();
  return bytes.str();
}

void WriteFile(const fs::path& path, std::string_view bytes) { std::ofstream(path) << bytes; }

WatchedDisk::WatchedDisk() { watched_disk = this; }

WatchedDisk::~WatchedDisk() {
  watched_disk = nullptr;
  for (const auto& [number, inode] : inodes_) close(inode.descriptor);
}

int WatchedDisk::Sync(int descriptor) {
  if (syncs_left_-- <= 0) {
    errno = EIO;
    return -1;
  }
  SyncPath(fs::read_symlink(PathOf(descriptor)));
  return 0;
}

void WatchedDisk::SyncAll(const fs::path& folder) {
  SyncPath(fs::canonical(folder));
  for (const fs::path& path : fs::recursive_directory_iterator(fs::canonical(folder))) {
    SyncPath(path);
  }
}

void WatchedDisk::SyncPath(const fs::path& path) {
  if (!fs::is_directory(path)) {
    inodes_.at(Watch(path)).synced = ReadFile(path);
  } else if (path.native().find("/rung-") != std::string::npos) {  // Not those above a test's own.
    synced_names_[path] = List(path);
  }
}

WatchedDisk::Names WatchedDisk::List(const fs::path& folder) {
  Names names;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    names[entry] = entry.is_directory() ? kAFolder : Watch(entry);
  }
  return names;
}

ino_t WatchedDisk::Watch(const fs::path& file) {
  struct stat about {};
  stat(file.c_str(), &about);
  if (!inodes_.contains(about.st_ino)) inodes_[about.st_ino] = {open(file.c_str(), O_RDONLY)};
  return about.st_ino;
}

void WatchedDisk::CutThePower(const fs::path& folder, uint64_t seed) {
  const fs::path real_path = fs::canonical(folder);
  if (seed != 0) random_.emplace(seed);
  Tree survivors;
  CollectSurvivors(real_path, survivors);
  fs::remove_all(real_path);
  for (const auto& [path, bytes] : survivors) {
    if (bytes) {
      WriteFile(path, *bytes);
    } else {
      fs::create_directory(path);
    }
  }
  Mend();
}

void WatchedDisk::CollectSurvivors(const fs::path& folder, Tree& survivors) {
  survivors[folder] = std::nullopt;
  for (const auto& [path, inode] : UnsyncedSurvives() ? List(folder) : synced_names_[folder]) {
    if (inode == kAFolder) {
      CollectSurvivors(path, survivors);
    } else {
      survivors[path] = SurvivingBytes(inodes_.at(inode));
    }
  }
}

std::string WatchedDisk::SurvivingBytes(const Inode& inode) {
  std::string bytes = inode.synced;
  const std::string latest = ReadFile(PathOf(inode.descriptor));
  if (!random_ || latest == bytes) return bytes;
  if (UnsyncedSurvives()) bytes.resize(latest.size());
  const size_t size = std::min(bytes.size(), latest.size());
  for (size_t at = 0, run = 0; at < size; at += run) {
    run = std::min<size_t>(1 + (*random_)() % (8 + at), size - at);
    if (UnsyncedSurvives()) latest.copy(&bytes[at], run, at);
  }
  return bytes;
}

}  // namespace rung::storage

// The linker prefers these to the C library's.
extern "C" int fsync(int fd) { return rung::storage::SyncOrWatch(fd); }
extern "C" int fdatasync(int fildes) { return rung::storage::SyncOrWatch(fildes); }
extern "C" int statvfs(const char* file, struct statvfs* buf) noexcept {
  return rung::storage::DescribeDisk(file, buf);
}
