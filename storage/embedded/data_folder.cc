#include "storage/embedded/data_folder.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cassert>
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
constexpr char kHeadName[] = "head";
constexpr char kLockName[] = "lock";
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

// Format 1 overwrote the head inside the state file after each commit, so a power cut could leave
// one write's head with another's checksum. Puts back the head that fits the checksum, if any does.
void RepairTornFormat1State(std::string& bytes) {
  constexpr size_t kHeadOffset = 1 + 2 * sizeof(uint64_t);
  constexpr uint64_t kMaxCommitsApart = 1024;
  if (bytes.size() != kStateFileBytes || FormatOf(bytes) != 1 || Unseal(bytes).ok()) return;
  const uint64_t torn = ByteReader(std::string_view(bytes).substr(kHeadOffset)).Fixed64();
  std::string candidate = bytes;
  for (uint64_t step = 0; step <= 2 * kMaxCommitsApart; ++step) {
    const uint64_t head = torn - kMaxCommitsApart + step;
    candidate.replace(kHeadOffset, sizeof(head), ByteWriter().Fixed64(head).view());
    if (Unseal(candidate).ok()) return bytes.swap(candidate);
  }
}

bool Absent(const std::filesystem::path& path) {
  return access(path.c_str(), F_OK) != 0 && errno == ENOENT;
}

absl::Status CreateStateFile(const std::filesystem::path& folder) {
  const std::string path = folder / kStateName;
  if (const std::string segments = folder / kSegmentsName; !Absent(segments)) {
    return absl::DataLossError(absl::StrFormat("%s exists, but %s is missing", segments, path));
  }
  std::random_device entropy;
  const uint64_t mark = std::uniform_int_distribution<uint64_t>()(entropy);
  return ReplaceFile(path, EncodeState(mark, {}));
}

absl::StatusOr<File> OpenLocked(const std::filesystem::path& path, int flags,
                                const std::filesystem::path& folder) {
  RUNG_ASSIGN_OR_RETURN(File file, File::Open(path, flags));
  RUNG_ASSIGN_OR_RETURN(const bool locked, file.TryLock());
  if (locked) return file;
  return absl::FailedPreconditionError(absl::StrFormat(
      "another rungd is using %s; stop it, or give this one its own --data-dir", folder.native()));
}

}  // namespace

absl::StatusOr<DataFolder> DataFolder::Lock(const std::filesystem::path& path) {
  RUNG_RETURN_IF_ERROR(CreatePrivateFolder(path));
  RUNG_ASSIGN_OR_RETURN(File folder_lock, OpenLocked(path, O_RDONLY | O_DIRECTORY, path));
  RUNG_ASSIGN_OR_RETURN(File file_lock, OpenLocked(path / kLockName, O_RDWR | O_CREAT, path));
  if (Absent(path / kStateName)) RUNG_RETURN_IF_ERROR(CreateStateFile(path));
  DataFolder folder(std::move(folder_lock), std::move(file_lock));
  RUNG_RETURN_IF_ERROR(folder.LoadState());
  folder.LoadHead();
  return folder;
}

std::filesystem::path DataFolder::segments_path() const { return path() / kSegmentsName; }

absl::Status DataFolder::SyncNames() const {
  RUNG_RETURN_IF_ERROR(CreatePrivateFolder(segments_path()));
  std::error_code error;
  for (auto above = std::filesystem::canonical(path(), error); above.has_relative_path();) {
    above = above.parent_path();
    SyncFolder(above).IgnoreError();  // It may be someone else's, and then we added nothing to it.
  }
  RUNG_RETURN_IF_ERROR(SyncFolder(path()));
  return SyncFolder(segments_path());
}

absl::Status DataFolder::Save(const LogState& state) {
  if (!head_file_) {
    RUNG_ASSIGN_OR_RETURN(File opened, File::Open(path() / kHeadName, O_WRONLY | O_CREAT));
    head_file_.emplace(std::move(opened));
  }
  return ReplaceFile(path() / kStateName, EncodeState(mark_, state));
}

void DataFolder::NoteHead(const LogState& state) const {
  assert(head_file_);
  ByteWriter body;
  body.Fixed64(mark_).Fixed64(state.epoch).Fixed64(state.head);
  head_file_->WriteAt(0, Seal(body.view())).IgnoreError();  // The commit does not depend on it.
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
  RUNG_ASSIGN_OR_RETURN(std::string bytes, ReadWholeFile(path() / kStateName));
  RepairTornFormat1State(bytes);
  const absl::StatusOr<std::string_view> body = Unseal(bytes);
  if (!body.ok()) return About((path() / kStateName).native(), body.status());
  ByteReader reader(*body);
  mark_ = reader.Fixed64();
  saved_ = {.floor = reader.Fixed64(),
            .head = reader.Fixed64(),
            .epoch = reader.Fixed64(),
            .owner = std::string(reader.Bytes())};
  return absl::OkStatus();
}

void DataFolder::LoadHead() {
  const std::string bytes = ReadWholeFile(path() / kHeadName).value_or("");
  ByteReader reader(Unseal(bytes).value_or(""));
  if (reader.Fixed64() == mark_ && reader.Fixed64() == saved_.epoch) {
    saved_.head = std::max(saved_.head, reader.Fixed64());
  }
}

}  // namespace rung::storage
