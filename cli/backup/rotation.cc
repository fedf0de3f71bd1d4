#include "cli/backup/rotation.h"

#include <algorithm>
#include <chrono>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "cli/text/failure.h"

namespace rung::cli {
namespace {

constexpr char kBackupNameFormat[] = "backup-%Y-%m-%dT%H-%M-%E3SZ.rung";

bool IsBackupName(const std::string& name) {
  absl::Time time;
  return absl::ParseTime(kBackupNameFormat, name, &time, nullptr) &&
         name == absl::FormatTime(kBackupNameFormat, time, absl::UTCTimeZone());
}

bool IsStaleDraft(const std::filesystem::directory_entry& file) {
  const auto a_day_ago = std::filesystem::file_time_type::clock::now() - std::chrono::days(1);
  return file.path().extension().native().starts_with(".partial-") &&
         IsBackupName(file.path().stem()) && file.last_write_time() < a_day_ago;
}

Failure FolderFailure(const std::filesystem::filesystem_error& error) {
  return Failure(absl::StrFormat("cannot keep backups in %s: %s", error.path1().native(),
                                 error.code().message()));
}

}  // namespace

std::filesystem::path NewBackupPath(const std::filesystem::path& folder) try {
  std::filesystem::create_directories(folder);
  return folder / absl::FormatTime(kBackupNameFormat, absl::Now(), absl::UTCTimeZone());
} catch (const std::filesystem::filesystem_error& error) {
  throw FolderFailure(error);
}

size_t DeleteOldBackups(const std::filesystem::path& newest, size_t keep) try {
  std::vector<std::filesystem::path> older;
  for (const auto& file : std::filesystem::directory_iterator(newest.parent_path())) {
    if (IsStaleDraft(file)) std::filesystem::remove(file);
    const std::filesystem::path name = file.path().filename();
    if (IsBackupName(name) && name != newest.filename()) older.push_back(file);
  }
  std::ranges::sort(older);
  older.resize(older.size() - std::min(older.size(), keep - 1));
  for (const std::filesystem::path& path : older) std::filesystem::remove(path);
  return older.size();
} catch (const std::filesystem::filesystem_error& error) {
  throw FolderFailure(error);
}

}  // namespace rung::cli
