// A folder of scheduled backups. Their names sort by time, and no other file in it is touched.
#pragma once

#include <cstddef>
#include <filesystem>

namespace rung::cli {

// Creates the folder if need be. Both throw a Failure if they cannot do their job.
std::filesystem::path NewBackupPath(const std::filesystem::path& folder);

// Deletes the oldest backups until `keep` are left, but never `newest`, whatever the clock has
// done. Also deletes the drafts that killed runs left more than a day ago. Returns how many backups
// went.
size_t DeleteOldBackups(const std::filesystem::path& newest, size_t keep);

}  // namespace rung::cli
