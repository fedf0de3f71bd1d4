#include "storage/recovery.h"

#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "core/base/status.h"
#include "storage/batch.h"
#include "storage/log/envelope.h"
#include "storage/record.h"

namespace rung::storage {
namespace {

constexpr size_t kReadBytes = 1 << 20;

// Joins records into batches, and picks out the parts that count.
class RecordPlayer {
 public:
  RecordPlayer(Recovered& recovered, EffectSink apply)
      : recovered_(recovered),
        apply_(apply),
        phase_(recovered.checkpoint == 0 ? Phase::kTail : Phase::kBeforeCheckpoint) {}

  absl::Status Play(const Record& record) {
    if (record.epoch != epoch_) {  // What the last writer left unfinished stays so.
      batch_.clear();
      recovered_.checkpoint_interrupted = false;
    }
    epoch_ = record.epoch;
    batch_.append(record.payload);
    if (!record.ends_batch) return absl::OkStatus();
    absl::Status status = ForEachPart(
        batch_, [this](PartKind kind, std::string_view bytes) { return PlayPart(kind, bytes); });
    batch_.clear();
    if (status.ok()) return status;
    return About(absl::StrFormat("record %d cannot be loaded:", record.sequence), status);
  }

  bool checkpoint_loaded() const { return phase_ == Phase::kTail; }

 private:
  enum class Phase { kBeforeCheckpoint, kInCheckpoint, kTail };

  absl::Status PlayPart(PartKind kind, std::string_view bytes) {
    switch (kind) {
      case PartKind::kEffects:
        if (phase_ == Phase::kBeforeCheckpoint) return absl::OkStatus();
        recovered_.tail_bytes += bytes.size();
        return apply_(bytes);
      case PartKind::kCheckpointBegin:
        recovered_.checkpoint_interrupted = phase_ == Phase::kTail;
        if (phase_ == Phase::kBeforeCheckpoint) phase_ = Phase::kInCheckpoint;
        return absl::OkStatus();
      case PartKind::kCheckpointSlice:
        if (phase_ != Phase::kInCheckpoint) return absl::OkStatus();
        recovered_.checkpoint_bytes += bytes.size();
        return apply_(bytes);
      case PartKind::kCheckpointEnd:
        if (phase_ == Phase::kInCheckpoint) phase_ = Phase::kTail;
        return absl::OkStatus();
    }
    return absl::DataLossError("a part is of an unknown kind");
  }

  Recovered& recovered_;
  EffectSink apply_;
  Phase phase_;
  uint64_t epoch_ = 0;
  std::string batch_;
};

absl::StatusOr<std::vector<std::string>> ReadAfter(Log& log, uint64_t after, size_t max_bytes) {
  absl::StatusOr<std::vector<std::string>> records = log.Read(after, max_bytes);
  if (IsTrimmed(records.status()) || (records.ok() && records->empty())) {
    return absl::DataLossError(absl::StrFormat("record %d is missing", after + 1));
  }
  return records;
}

absl::StatusOr<uint64_t> FindCheckpoint(Log& log, uint64_t head) {
  if (head == 0) return 0;
  RUNG_ASSIGN_OR_RETURN(const std::vector<std::string> records, ReadAfter(log, head - 1, 1));
  RUNG_ASSIGN_OR_RETURN(const Record last, DecodeRecord(head, records.front()));
  return last.checkpoint;
}

}  // namespace

absl::StatusOr<Recovered> Recover(Log& log, EffectSink apply) {
  Recovered recovered;
  RUNG_ASSIGN_OR_RETURN(recovered.log, log.Describe());
  RUNG_ASSIGN_OR_RETURN(recovered.checkpoint, FindCheckpoint(log, recovered.log.head));

  RecordPlayer player(recovered, apply);
  for (uint64_t next = std::max<uint64_t>(recovered.checkpoint, 1); next <= recovered.log.head;) {
    RUNG_ASSIGN_OR_RETURN(const std::vector<std::string> records,
                          ReadAfter(log, next - 1, kReadBytes));
    for (const std::string& bytes : records) {
      RUNG_ASSIGN_OR_RETURN(const Record record, DecodeRecord(next++, bytes));
      RUNG_RETURN_IF_ERROR(player.Play(record));
    }
  }
  if (!player.checkpoint_loaded()) {
    return absl::DataLossError(
        absl::StrFormat("the checkpoint at record %d has no end", recovered.checkpoint));
  }
  return recovered;
}

}  // namespace rung::storage
