#pragma once

#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"

namespace rung::service {

// Small files that belong together. It goes by their contents, so it makes no difference whether
// they are rewritten, renamed into place or reached through a link that moves. Not thread-safe.
class WatchedFiles {
 public:
  // A text for each path, which is empty if the path is.
  using Contents = absl::StatusOr<std::vector<std::string>>;

  explicit WatchedFiles(std::vector<std::string> paths)
      : paths_(std::move(paths)), settled_(Read()), latest_(settled_) {}

  const Contents& contents() const { return settled_; }
  // Reads again, and returns whether contents() has changed. A change counts only when two reads in
  // a row agree, because half of a line can grant more than the whole.
  bool Poll();

 private:
  Contents Read() const;

  std::vector<std::string> paths_;
  Contents settled_;
  Contents latest_;
};

}  // namespace rung::service
