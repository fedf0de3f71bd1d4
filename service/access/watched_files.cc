#include "service/access/watched_files.h"

#include <filesystem>
#include <fstream>
#include <system_error>

#include "absl/strings/str_format.h"
#include "core/base/limits.h"
#include "core/base/status.h"

namespace rung::service {
namespace {

constexpr size_t kMaxWatchedBytes = 4 << 20;

absl::StatusOr<std::string> ReadSmallFile(const std::string& path) {
  std::error_code error;
  const size_t size = std::filesystem::file_size(path, error);
  if (!error) {
    RUNG_RETURN_IF_ERROR(CheckBytes(path, size, kMaxWatchedBytes));
    std::string text(size, '\0');
    errno = EIO;
    if (std::ifstream(path, std::ios::binary).read(text.data(), std::ssize(text))) return text;
    error.assign(errno, std::generic_category());
  }
  return absl::NotFoundError(absl::StrFormat("cannot read %s: %s", path, error.message()));
}

}  // namespace

bool WatchedFiles::Poll() {
  const Contents previous = std::exchange(latest_, Read());
  if (latest_ != previous || latest_ == settled_) return false;
  settled_ = latest_;
  return true;
}

WatchedFiles::Contents WatchedFiles::Read() const {
  std::vector<std::string> texts(paths_.size());
  for (size_t i = 0; i < paths_.size(); ++i) {
    if (paths_[i].empty()) continue;
    RUNG_ASSIGN_OR_RETURN(texts[i], ReadSmallFile(paths_[i]));
  }
  return texts;
}

}  // namespace rung::service
