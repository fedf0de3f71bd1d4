#include "storage/embedded/file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <system_error>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_format.h"
#include "core/base/status.h"

namespace rung::storage {

absl::StatusOr<File> File::Open(std::filesystem::path path, int flags) {
  const int descriptor = open(path.c_str(), flags | O_CLOEXEC, 0600);
  if (descriptor < 0) return SystemError("open", path);
  return File(std::move(path), descriptor);
}

File::~File() {
  if (descriptor_ >= 0) close(descriptor_);
}

absl::StatusOr<bool> File::TryLock() const {
  if (flock(descriptor_, LOCK_EX | LOCK_NB) == 0) return true;
  if (errno == EWOULDBLOCK) return false;
  return SystemError("lock", path_);
}

absl::StatusOr<std::string> File::ReadAll() const {
  struct stat about {};
  if (fstat(descriptor_, &about) != 0) return SystemError("read", path_);
  std::string bytes(about.st_size, '\0');
  for (off_t done = 0; done < about.st_size;) {
    const ssize_t count = pread(descriptor_, &bytes[done], about.st_size - done, done);
    if (count <= 0) return SystemError("read", path_, count < 0 ? errno : ENODATA);
    done += count;
  }
  return bytes;
}

absl::Status File::WriteAt(uint64_t offset, std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count =
        pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (count <= 0) return SystemError("write", path_, count < 0 ? errno : ENOSPC);
    bytes.remove_prefix(count);
    offset += count;
  }
  return absl::OkStatus();
}

absl::Status File::Resize(uint64_t size) const {
  if (ftruncate(descriptor_, static_cast<off_t>(size)) == 0) return absl::OkStatus();
  return SystemError("resize", path_);
}

void File::Evict() const { posix_fadvise(descriptor_, 0, 0, POSIX_FADV_DONTNEED); }

absl::Status File::SyncData() const {
  return fdatasync(descriptor_) == 0 ? absl::OkStatus() : SystemError("sync", path_);
}

absl::Status SyncFolder(const std::filesystem::path& path) {
  RUNG_ASSIGN_OR_RETURN(const File folder, File::Open(path, O_RDONLY | O_DIRECTORY));
  return fsync(folder.descriptor_) == 0 ? absl::OkStatus() : SystemError("sync", path);
}

absl::Status CreatePrivateFolder(const std::filesystem::path& path) {
  const std::filesystem::path folder = path.has_filename() ? path : path.parent_path();
  std::error_code error;
  if (folder.has_parent_path()) std::filesystem::create_directories(folder.parent_path(), error);
  if (error) return SystemError("create", path, error.value());
  if (mkdir(folder.c_str(), 0700) != 0 && errno != EEXIST) return SystemError("create", path);
  return absl::OkStatus();
}

absl::Status ReplaceFile(const std::filesystem::path& path, std::string_view bytes) {
  const std::string draft_path = path.native() + ".new";
  RUNG_ASSIGN_OR_RETURN(const File draft, File::Open(draft_path, O_WRONLY | O_CREAT | O_TRUNC));
  absl::Cleanup remove_draft = [&] { unlink(draft_path.c_str()); };
  RUNG_RETURN_IF_ERROR(draft.WriteAt(0, bytes));
  RUNG_RETURN_IF_ERROR(draft.SyncData());
  if (rename(draft_path.c_str(), path.c_str()) != 0) return SystemError("rename", draft_path);
  std::move(remove_draft).Cancel();
  return SyncFolder(path.parent_path());
}

absl::StatusOr<std::string> ReadWholeFile(const std::filesystem::path& path) {
  RUNG_ASSIGN_OR_RETURN(const File file, File::Open(path, O_RDONLY));
  return file.ReadAll();
}

absl::Status SystemError(std::string_view action, const std::filesystem::path& path, int error) {
  return absl::UnavailableError(absl::StrFormat("cannot %s %s: %s", action, path.native(),
                                                std::generic_category().message(error)));
}

}  // namespace rung::storage
