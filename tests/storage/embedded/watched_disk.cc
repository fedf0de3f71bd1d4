#include "tests/storage/embedded/watched_disk.h"

#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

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

ino_t InodeOf(const fs::path& path) {
  struct stat about {};
  stat(path.c_str(), &about);
  return S_ISDIR(about.st_mode) ? kAFolder : about.st_ino;
}

}  // namespace

std::string ReadFile(const fs::path& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path).rdbuf();
  return bytes.str();
}

void WriteFile(const fs::path& path, std::string_view bytes) { std::ofstream(path) << bytes; }

WatchedDisk::WatchedDisk() { watched_disk = this; }

WatchedDisk::~WatchedDisk() { watched_disk = nullptr; }

int WatchedDisk::Sync(int descriptor) {
  if (syncs_left_-- <= 0) {
    errno = EIO;
    return -1;
  }
  const fs::path path = fs::read_symlink("/proc/self/fd/" + std::to_string(descriptor));
  if (fs::is_directory(path)) {
    names_[path].clear();
    for (const fs::path& entry : fs::directory_iterator(path)) names_[path][entry] = InodeOf(entry);
  } else {
    contents_[InodeOf(path)] = ReadFile(path);
  }
  return 0;
}

void WatchedDisk::CutThePower(const fs::path& folder) {
  const fs::path real_path = fs::canonical(folder);
  fs::remove_all(real_path);
  Rebuild(real_path);
  Mend();
}

void WatchedDisk::Rebuild(const fs::path& folder) const {
  fs::create_directory(folder);
  if (!names_.contains(folder)) return;
  for (const auto& [path, inode] : names_.at(folder)) {
    if (inode == kAFolder) {
      Rebuild(path);
    } else {
      WriteFile(path, contents_.contains(inode) ? contents_.at(inode) : "");
    }
  }
}

}  // namespace rung::storage

// The linker prefers these to the C library's.
extern "C" int fsync(int fd) { return rung::storage::SyncOrWatch(fd); }
extern "C" int fdatasync(int fildes) { return rung::storage::SyncOrWatch(fildes); }
