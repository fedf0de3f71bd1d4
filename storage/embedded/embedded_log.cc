#include "storage/embedded/embedded_log.h"

#include <fcntl.h>

#include <algorithm>
#include <cassert>
#include <chrono>
#include <future>
#include <optional>
#include <set>
#include <utility>

#include "absl/strings/str_format.h"
#include "core/base/status.h"
#include "storage/embedded/data_folder.h"
#include "storage/embedded/file.h"
#include "storage/embedded/free_space.h"
#include "storage/embedded/segment.h"
#include "storage/mutex.h"

namespace rung::storage {
namespace {

uint64_t SizeOrZero(const std::filesystem::path& path) {
  std::error_code error;
  const uint64_t size = std::filesystem::file_size(path, error);
  return error ? 0 : size;
}

absl::Status DeleteFiles(const std::vector<std::filesystem::path>& paths) {
  for (const std::filesystem::path& path : paths) {
    std::error_code error;
    std::filesystem::remove(path, error);
    if (error) return SystemError("delete", path, error.value());
  }
  return absl::OkStatus();
}

void EvictFiles(const std::vector<std::filesystem::path>& paths) {
  for (const std::filesystem::path& path : paths) {
    if (const absl::StatusOr<File> file = File::Open(path, O_RDONLY); file.ok()) file->Evict();
  }
}

// A record is in the last segment that starts at or before it. Only the newest segment is written
// to, and only by the process that created it.
class EmbeddedLog final : public RecordLog {
 public:
  explicit EmbeddedLog(DataFolder folder) : folder_(std::move(folder)), state_(folder_.saved()) {}

  absl::Status FindHead() {
    const MutexLock lock(mutex_);
    RUNG_ASSIGN_OR_RETURN(segments_, folder_.ListSegments());
    uint64_t head = 0;
    if (!segments_.empty()) {
      RUNG_ASSIGN_OR_RETURN(inherited_, Segment::Load(folder_.NameSegment(*segments_.rbegin())));
      if (inherited_->HasLaterRecord()) return Lost(inherited_->end());
      head = inherited_->end() - 1;
    }
    // A file that was cut or zeroed looks like a torn write. The saved head tells them apart.
    if (head < state_.head) return Lost(head + 1);
    state_.head = head;
    return absl::OkStatus();
  }

  std::string location() const override { return folder_.path(); }

  std::optional<uint64_t> FreeBytes() override {
    const MutexLock lock(mutex_);
    // Segments that are being deleted are counted as free already.
    if (!deleting_.valid() ||
        deleting_.wait_for(std::chrono::seconds(0)) == std::future_status::ready) {
      free_space_.Refresh(folder_.path());
    }
    return free_space_.bytes();
  }

  absl::StatusOr<LogState> Describe() override {
    const MutexLock lock(mutex_);
    return state_;
  }

  absl::StatusOr<uint64_t> Acquire(const LogState& seen, std::string_view node) override {
    const MutexLock lock(mutex_);
    if (seen.epoch != state_.epoch || seen.head != state_.head) return Fenced();
    RUNG_RETURN_IF_ERROR(folder_.SyncNames());
    if (inherited_) RUNG_RETURN_IF_ERROR(inherited_->SyncAndTruncate(folder_.saved().head));
    inherited_ = last_read_ = std::nullopt;
    ++state_.epoch;
    state_.owner = node;
    RUNG_RETURN_IF_ERROR(folder_.Save(state_));
    return state_.epoch;
  }

  absl::Status Append(uint64_t epoch, uint64_t sequence, std::string_view record) override {
    const MutexLock lock(mutex_);
    if (!HeldBy(epoch) || sequence != state_.head + 1) return Fenced();
    if (!writer_) {
      RUNG_ASSIGN_OR_RETURN(auto created, SegmentWriter::Create(folder_.NameSegment(sequence)));
      writer_.emplace(std::move(created));
      segments_.insert(sequence);
    }
    const absl::Status appended = writer_->Append(record);
    if (!appended.ok() || writer_->full()) writer_.reset();
    RUNG_RETURN_IF_ERROR(appended);
    state_.head = sequence;
    folder_.NoteHead(state_);
    free_space_.Take(record.size());
    return absl::OkStatus();
  }

  absl::StatusOr<std::vector<std::string>> Read(uint64_t after, size_t max_bytes) override {
    MutexLock lock(mutex_);
    if (after + 1 < state_.floor) return Trimmed();
    std::vector<std::string> records;
    size_t bytes = 0;
    for (uint64_t sequence = after + 1; sequence <= state_.head; ++sequence) {
      if (const std::optional<SegmentName> name = SegmentToLoad(sequence)) {
        last_read_.reset();
        lock.Unlock();  // Commits go on while the history is read.
        absl::StatusOr<Segment> loaded = Segment::Load(*name);
        lock.Lock();
        if (sequence < state_.floor) return Trimmed();
        RUNG_ASSIGN_OR_RETURN(last_read_, std::move(loaded));
      }
      RUNG_ASSIGN_OR_RETURN(const std::string_view record, Find(sequence));
      bytes += records.emplace_back(record).size();
      if (bytes >= max_bytes) break;
    }
    return records;
  }

  // Whole segments only. One that straddles the floor goes with the next trim.
  absl::Status Trim(uint64_t epoch, uint64_t before) override {
    const MutexLock lock(mutex_);
    if (!HeldBy(epoch)) return Fenced();
    state_.floor = std::max(state_.floor, std::min(before, state_.head));
    RUNG_RETURN_IF_ERROR(folder_.Save(state_));
    writer_.reset();
    last_read_.reset();
    std::vector<std::filesystem::path> spent;
    while (segments_.size() > 1 && *std::next(segments_.begin()) <= state_.floor) {
      spent.push_back(folder_.NameSegment(segments_.extract(segments_.begin()).value()).path);
      free_space_.Release(SizeOrZero(spent.back()));
    }
    // Deleting files can take longer than many commits. If it fails, the next trim says so.
    if (deleting_.valid()) RUNG_RETURN_IF_ERROR(deleting_.get());
    deleting_ = std::async(std::launch::async, DeleteFiles, std::move(spent));
    return absl::OkStatus();
  }

  // Otherwise history would fill the page cache, and every append would need fresh pages.
  void Retire(uint64_t before) override {
    const MutexLock lock(mutex_);
    std::vector<std::filesystem::path> retired;
    for (auto at = segments_.upper_bound(last_retired_); at != segments_.end(); ++at) {
      if (std::next(at) == segments_.end() || *std::next(at) > before) break;
      retired.push_back(folder_.NameSegment(*at).path);
      last_retired_ = *at;
    }
    evicting_ = std::async(std::launch::async, EvictFiles, std::move(retired));
  }

  // A segment at a time, so it needs room for what is left of one.
  absl::Status Shrink(uint64_t epoch, uint64_t first, RecordShrinker shrink) override {
    const MutexLock lock(mutex_);
    if (!HeldBy(epoch)) return Fenced();
    writer_.reset();
    absl::Status replaced;
    for (auto next = segments_.begin(); next != segments_.end();) {
      const SegmentName name = folder_.NameSegment(*next++);
      const uint64_t end = next == segments_.end() ? state_.head + 1 : *next;
      if (end <= first) continue;
      std::vector<std::string> records;
      uint64_t saved_bytes = 0;
      for (uint64_t sequence = name.first; sequence < end; ++sequence) {
        RUNG_ASSIGN_OR_RETURN(const std::string_view record, Find(sequence));
        RUNG_ASSIGN_OR_RETURN(std::string shrunk,
                              sequence < first ? std::string(record) : shrink(sequence, record));
        assert(shrunk.size() <= record.size());
        saved_bytes += record.size() - shrunk.size();
        records.push_back(std::move(shrunk));
      }
      last_read_.reset();
      if (saved_bytes == 0) continue;
      // If this one does not fit, a later one may.
      const absl::Status status = ReplaceSegment(name, records);
      if (status.ok()) free_space_.Release(saved_bytes);
      replaced.Update(status);
    }
    return replaced;
  }

 private:
  bool HeldBy(uint64_t epoch) const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    return epoch == state_.epoch && epoch != folder_.saved().epoch;
  }

  // Nothing, if the record is in memory, or in no segment.
  std::optional<SegmentName> SegmentToLoad(uint64_t sequence) const
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    // Not read again: a record whose sync failed lasts only as long as the kernel caches it.
    if (inherited_ && inherited_->Holds(sequence)) return std::nullopt;
    const auto next = segments_.upper_bound(sequence);
    if (next == segments_.begin()) return std::nullopt;
    const uint64_t first = *std::prev(next);
    const bool loaded = last_read_ && last_read_->first() == first && last_read_->Holds(sequence);
    return loaded ? std::nullopt : std::optional(folder_.NameSegment(first));
  }

  // The view is good until the next call.
  absl::StatusOr<std::string_view> Find(uint64_t sequence) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    if (inherited_ && inherited_->Holds(sequence)) return inherited_->record(sequence);
    if (const std::optional<SegmentName> name = SegmentToLoad(sequence)) {
      RUNG_ASSIGN_OR_RETURN(last_read_, Segment::Load(*name));
    }
    if (!last_read_ || !last_read_->Holds(sequence)) return Lost(sequence);
    return last_read_->record(sequence);
  }

  absl::Status Lost(uint64_t sequence) const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    const auto next = segments_.upper_bound(sequence);
    const std::string where =
        next == segments_.begin()
            ? folder_.segments_path().native()
            : folder_.NameSegment(*std::prev(next)).path.native() + ", or in a file after it";
    return absl::DataLossError(absl::StrFormat(
        "record %d was committed, but is damaged or missing in %s", sequence, where));
  }

  Mutex mutex_;
  DataFolder folder_;  // Its path needs no lock.
  LogState state_ ABSL_GUARDED_BY(mutex_);
  std::set<uint64_t> segments_ ABSL_GUARDED_BY(mutex_);       // The first record of each.
  std::optional<Segment> inherited_ ABSL_GUARDED_BY(mutex_);  // The newest, until Acquire.
  std::optional<Segment> last_read_ ABSL_GUARDED_BY(mutex_);
  // Empty if the next record starts a segment.
  std::optional<SegmentWriter> writer_ ABSL_GUARDED_BY(mutex_);
  std::future<absl::Status> deleting_ ABSL_GUARDED_BY(mutex_);
  uint64_t last_retired_ ABSL_GUARDED_BY(mutex_) = 0;  // One of segments_, or an earlier one.
  std::future<void> evicting_ ABSL_GUARDED_BY(mutex_);
  FreeSpace free_space_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace

absl::StatusOr<std::unique_ptr<RecordLog>> OpenEmbeddedLog(const std::filesystem::path& path) {
  RUNG_ASSIGN_OR_RETURN(DataFolder folder, DataFolder::Lock(path));
  auto log = std::make_unique<EmbeddedLog>(std::move(folder));
  RUNG_RETURN_IF_ERROR(log->FindHead());
  return log;
}

}  // namespace rung::storage
