// A file that takes its name only once it is whole and on disk. Until then, whatever had the name
// is untouched. Only its owner may read it. Every method throws a Failure if it cannot do its job.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace rung::cli {

class DraftFile {
 public:
  explicit DraftFile(std::filesystem::path path);
  DraftFile(const DraftFile&) = delete;
  DraftFile& operator=(const DraftFile&) = delete;
  // Removes the draft, unless it was published.
  ~DraftFile();

  void Write(std::string_view bytes);
  void Publish();

 private:
  void Check(bool succeeded) const;

  const std::filesystem::path path_;
  std::string draft_path_;
  int fd_ = -1;
};

}  // namespace rung::cli
