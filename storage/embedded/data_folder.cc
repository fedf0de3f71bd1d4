#include "storage/embedded/data_folder.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <random>
#include <system_error>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "core/base/bytes.h"
#include "core/base/status.h"
#include "storage/log/envelope.h"

namespace rung::storage {
namespace {

constexpr char kStateName[] = "state";
constexpr char kSegmentsName[] = "log";
constexpr size_t kStateFileBytes = 512;
constexpr size_t kMaxOwnerBytes = 255;

std::string EncodeState(uint64_t mark, const LogState& state) {
  ByteWriter writer;
  writer.Fixed64(mark).Fixed64(state.floor).Fixed64(state.head).Fixed64(state.epoch);
  std::string body = writer.Bytes(state.owner.substr(0, kMaxOwnerBytes)).str();
  body.resize(kStateFileBytes - kEnvelopeBytes);
  return Seal(body);
}

bool Absent(const std::filesystem::path& path) {
  return access(path.c_str(), F_OK) != 0 && errno == ENOENT;
}

// Under another name first, so that a crash never leaves half a state file.
absl::Status CreateStateFile(const std::filesystem::path& folder) {
  const std::string path = folder / kStateName;
  if (const std::string segments = folder / kSegmentsName; !Absent(segments)) {
    return absl::DataLossError(absl::StrFormat("%s exists, but %s is missing", segments, path));
  }
  std::random_device entropy;
  const uint64_t mark = std::uniform_int_distribution<uint64_t>()(entropy);
  RUNG_ASSIGN_OR_RETURN(const File draft, File::Open(path + ".new", O_WRONLY | O_CREAT | O_TRUNC));
  RUNG_RETURN_IF_ERROR(draft.WriteAt(0, EncodeState(mark, {})));
  RUNG_RETURN_IF_ERROR(draft.SyncData());
  if (rename(draft.path().c_str(), path.c_str()) != 0) return SystemError("rename", draft.path());
  return SyncFolder(folder);
}

}  // namespace

absl::StatusOr<DataFolder> DataFolder::Lock(const std::filesystem::path& path) {
  RUNG_RETURN_IF_ERROR(CreateFolders(path));
  RUNG_ASSIGN_OR_RETURN(File lock, File::Open(path, O_RDONLY | O_DIRECTORY));
  RUNG_ASSIGN_OR_RETURN(const bool locked, lock.TryLock());
  if (!locked) {
    return absl::FailedPreconditionError(absl::StrFormat(
        "another rungd is using %s; stop it, or give this one its own --data-dir", path.native()));
  }
  if (Absent(path / kStateName)) RUNG_RETURN_IF_ERROR(CreateStateFile(path));
  RUNG_ASSIGN_OR_RETURN(File state, File::Open(path / kStateName, O_RDWR));
  DataFolder folder(std::move(lock), std::move(state));
  RUNG_RETURN_IF_ERROR(folder.LoadState());
  return folder;
}

std::filesystem::path DataFolder::segments_path() const { return path() / kSegmentsName; }

absl::Status DataFolder::SecureNames() const {
  RUNG_RETURN_IF_ERROR(CreateFolders(segments_path()));
  std::error_code error;
  for (auto above = std::filesystem::canonical(path(), error); above.has_relative_path();) {
    above = above.parent_path();
    SyncFolder(above).IgnoreError();  // It may be someone else's, and then we added nothing to it.
  }
  RUNG_RETURN_IF_ERROR(SyncFolder(path()));
  return SyncFolder(segments_path());
}

absl::Status DataFolder::Save(const LogState& state) const {
  RUNG_RETURN_IF_ERROR(SaveWithoutSync(state));
  return state_.SyncData();
}

absl::Status DataFolder::SaveWithoutSync(const LogState& state) const {
  return state_.WriteAt(0, EncodeState(mark_, state));
}

absl::StatusOr<std::set<uint64_t>> DataFolder::ListSegments() const {
  std::set<uint64_t> firsts;
  if (Absent(segments_path())) {
    if (saved_.epoch == 0) return firsts;  // The first writer creates it.
    return absl::DataLossError(absl::StrFormat("%s is missing", segments_path().native()));
  }
  std::error_code error;
  for (std::filesystem::directory_iterator entry(segments_path(), error);
       entry != std::filesystem::directory_iterator(); entry.increment(error)) {
    uint64_t first = 0;
    if (absl::SimpleAtoi(entry->path().stem().native(), &first) && first > 0 &&
        entry->path() == NameSegment(first).path) {
      firsts.insert(first);
    }
  }
  if (error) return SystemError("list", segments_path(), error.value());
  return firsts;
}

SegmentName DataFolder::NameSegment(uint64_t first) const {
  return {segments_path() / absl::StrFormat("%020d.log", first), mark_, first};
}

absl::Status DataFolder::LoadState() {
  RUNG_ASSIGN_OR_RETURN(const std::string bytes, state_.ReadAll());
  const absl::StatusOr<std::string_view> body = Unseal(bytes);
  if (!body.ok()) return About(state_.path().native(), body.status());
  ByteReader reader(*body);
  mark_ = reader.Fixed64();
  saved_ = {.floor = reader.Fixed64(),
            .head = reader.Fixed64(),
            .epoch = reader.Fixed64(),
            .owner = std::string(reader.Bytes())};
  return absl::OkStatus();
}

}  // namespace rung::storage
