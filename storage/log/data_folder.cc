#include "storage/log/data_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_format.h"
#include "core/base/bytes.h"
#include "core/base/status.h"
#include "storage/log/envelope.h"

namespace rung::storage {
namespace {

constexpr size_t kStateFileBytes = 512;
constexpr size_t kMaxOwnerBytes = 255;

// Not ErrnoToStatus: the contract gives some of its codes a meaning of their own.
absl::Status SystemError(std::string_view action, std::string_view path, int error = errno) {
  return absl::UnavailableError(
      absl::StrFormat("cannot %s %s: %s", action, path, std::generic_category().message(error)));
}

std::string EncodeState(const LogState& state) {
  ByteWriter writer;
  writer.Fixed64(state.floor).Fixed64(state.head).Fixed64(state.epoch);
  std::string body = writer.Bytes(state.owner.substr(0, kMaxOwnerBytes)).str();
  body.resize(kStateFileBytes - kEnvelopeBytes);
  return Seal(body);
}

LogState DecodeState(std::string_view body) {
  ByteReader reader(body);
  return {.floor = reader.Fixed64(),
          .head = reader.Fixed64(),
          .epoch = reader.Fixed64(),
          .owner = std::string(reader.Bytes())};
}

absl::Status SyncFolder(const std::string& path) {
  const int fd = open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (fd < 0) return SystemError("open", path);
  const absl::Cleanup closer = [fd] { close(fd); };
  return fsync(fd) == 0 ? absl::OkStatus() : SystemError("sync", path);
}

// Each new folder's name is synced too, or a power cut could take the whole folder away.
absl::Status CreateFolders(const std::filesystem::path& path) {
  std::error_code error;
  if (std::filesystem::exists(path, error)) return absl::OkStatus();
  const std::filesystem::path parent = path.has_parent_path() ? path.parent_path() : ".";
  if (parent != path) RUNG_RETURN_IF_ERROR(CreateFolders(parent));
  std::filesystem::create_directory(path, error);
  return error ? SystemError("create", path.native(), error.value()) : SyncFolder(parent);
}

}  // namespace

absl::StatusOr<std::unique_ptr<DataFolder>> DataFolder::Lock(const std::filesystem::path& path) {
  RUNG_RETURN_IF_ERROR(CreateFolders(path));
  std::unique_ptr<DataFolder> folder(new DataFolder(path));
  RUNG_RETURN_IF_ERROR(folder->TakeLock());
  RUNG_RETURN_IF_ERROR(folder->LoadStateFile());
  return folder;
}

DataFolder::~DataFolder() {
  if (state_fd_ >= 0) close(state_fd_);
  if (folder_fd_ >= 0) close(folder_fd_);
}

absl::Status DataFolder::Save(const LogState& state) {
  RUNG_RETURN_IF_ERROR(SyncFolder(path_));  // The state may speak of a database just created.
  RUNG_RETURN_IF_ERROR(SaveWithoutSync(state));
  return fdatasync(state_fd_) == 0 ? absl::OkStatus() : SystemError("sync", state_path());
}

absl::Status DataFolder::SaveWithoutSync(const LogState& state) {
  const std::string bytes = EncodeState(state);
  const ssize_t written = pwrite(state_fd_, bytes.data(), bytes.size(), 0);
  if (written == std::ssize(bytes)) return absl::OkStatus();
  return SystemError("write", state_path(), written < 0 ? errno : ENOSPC);
}

absl::Status DataFolder::TakeLock() {
  folder_fd_ = open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (folder_fd_ < 0) return SystemError("open", path());
  if (flock(folder_fd_, LOCK_EX | LOCK_NB) == 0) return absl::OkStatus();
  if (errno != EWOULDBLOCK) return SystemError("lock", path());
  return absl::FailedPreconditionError(absl::StrFormat(
      "another rungd is using %s; stop it, or give this one its own --data-dir", path()));
}

// Under another name first, so that a crash never leaves half a state file.
absl::Status DataFolder::CreateStateFile() {
  if (access(database_path().c_str(), F_OK) == 0) {
    return absl::DataLossError(
        absl::StrFormat("%s exists, but %s is missing", database_path(), state_path()));
  }
  const std::string draft = state_path() + ".new";
  state_fd_ = open(draft.c_str(), O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
  if (state_fd_ < 0) return SystemError("create", draft);
  RUNG_RETURN_IF_ERROR(Save(saved_));
  if (rename(draft.c_str(), state_path().c_str()) != 0) return SystemError("rename", draft);
  return SyncFolder(path_);
}

absl::Status DataFolder::LoadStateFile() {
  state_fd_ = open(state_path().c_str(), O_RDWR | O_CLOEXEC);
  if (state_fd_ < 0) return errno == ENOENT ? CreateStateFile() : SystemError("open", state_path());
  std::string bytes(kStateFileBytes, '\0');
  const ssize_t size = pread(state_fd_, bytes.data(), bytes.size(), 0);
  if (size < 0) return SystemError("read", state_path());
  bytes.resize(size);
  const absl::StatusOr<std::string_view> body = Unseal(bytes);
  if (!body.ok()) return About(state_path(), body.status());
  saved_ = DecodeState(*body);
  return absl::OkStatus();
}

}  // namespace rung::storage
