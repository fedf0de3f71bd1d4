#include "cli/backup/draft_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_format.h"
#include "cli/text/failure.h"

namespace rung::cli {

DraftFile::DraftFile(std::filesystem::path path)
    : path_(std::move(path)), draft_path_(path_.native() + ".partial-XXXXXX") {
  std::error_code ignored;  // Creating the draft reports it.
  const std::filesystem::file_status present = std::filesystem::symlink_status(path_, ignored);
  if (exists(present) && !is_regular_file(present)) {
    throw Failure(absl::StrFormat("%s is not a plain file; name one, or - for standard output",
                                  path_.native()));
  }
  fd_ = mkstemp(draft_path_.data());
  Check(fd_ >= 0);
}

DraftFile::~DraftFile() {
  close(fd_);
  if (!draft_path_.empty()) unlink(draft_path_.c_str());
}

void DraftFile::Write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(fd_, bytes.data(), bytes.size());
    Check(written >= 0);
    bytes.remove_prefix(written);
  }
}

void DraftFile::Publish() {
  Check(fsync(fd_) == 0);
  Check(rename(draft_path_.c_str(), path_.c_str()) == 0);
  draft_path_.clear();
  const int folder = open(absolute(path_).parent_path().c_str(), O_RDONLY | O_DIRECTORY);
  Check(folder >= 0);
  const absl::Cleanup closer = [folder] { close(folder); };
  Check(fsync(folder) == 0);
}

void DraftFile::Check(bool succeeded) const {
  if (succeeded) return;
  throw Failure(absl::StrFormat("cannot write %s: %s", path_.native(),
                                std::generic_category().message(errno)));
}

}  // namespace rung::cli
