#include "storage/recovery.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_format.h"
#include "core/base/bytes.h"
#include "core/base/status.h"
#include "storage/log/envelope.h"

namespace rung::storage {
namespace {

constexpr size_t kReadBytes = 1 << 20;

absl::Status Missing(uint64_t sequence) {
  return absl::DataLossError(absl::StrFormat("record %d is missing", sequence));
}

absl::StatusOr<std::vector<std::string>> ReadAfter(RecordLog& log, uint64_t after,
                                                   size_t max_bytes) {
  absl::StatusOr<std::vector<std::string>> records = log.Read(after, max_bytes);
  if (records.ok() && records->empty()) return Missing(after + 1);
  return records;
}

}  // namespace

absl::Status LogReader::Advance(uint64_t through, EffectSink apply) {
  if (phase_ == Phase::kUnstarted) RUNG_RETURN_IF_ERROR(Start(through));
  if (Reached(through)) return absl::OkStatus();
  RUNG_ASSIGN_OR_RETURN(const std::vector<std::string> records,
                        ReadAfter(log_, recovered_.last.sequence, kReadBytes));
  for (const std::string& bytes : records) {
    RUNG_ASSIGN_OR_RETURN(const Record record, DecodeRecord(recovered_.last.sequence + 1, bytes));
    RUNG_RETURN_IF_ERROR(Play(record, apply));
    recovered_.last = MarkOf(record.sequence, bytes);
    recovered_.format = FormatOf(bytes);
    if (Reached(through)) break;
  }
  if (!Reached(through) || phase_ == Phase::kTail) return absl::OkStatus();
  return absl::DataLossError(
      absl::StrFormat("the checkpoint at record %d has no end", recovered_.checkpoint));
}

absl::Status LogReader::Start(uint64_t through) {
  if (through > 0) {
    RUNG_ASSIGN_OR_RETURN(const std::vector<std::string> records, ReadAfter(log_, through - 1, 1));
    RUNG_ASSIGN_OR_RETURN(const Record last, DecodeRecord(through, records.front()));
    recovered_.checkpoint = last.checkpoint;
  }
  recovered_.last.sequence = std::max<uint64_t>(recovered_.checkpoint, 1) - 1;
  phase_ = recovered_.checkpoint == 0 ? Phase::kTail : Phase::kBeforeCheckpoint;
  return absl::OkStatus();
}

absl::Status LogReader::Play(const Record& record, EffectSink apply) {
  if (record.epoch != epoch_) partial_commit_.clear();  // Its writer died before finishing it.
  if (partial_commit_.empty()) commit_start_ = record.sequence;
  epoch_ = record.epoch;
  recovered_.checkpoint = std::max(recovered_.checkpoint, record.checkpoint);
  if (!record.ends_commit) {
    partial_commit_.append(record.payload);
    return absl::OkStatus();
  }
  std::string joined = std::exchange(partial_commit_, {});
  absl::Status status = ForEachPart(
      joined.empty() ? record.payload : joined.append(record.payload),
      [&](PartKind kind, std::string_view bytes) { return PlayPart(kind, bytes, apply); });
  if (status.ok()) return status;
  return About(absl::StrFormat("record %d cannot be loaded:", record.sequence), status);
}

absl::Status LogReader::PlayPart(PartKind kind, std::string_view bytes, EffectSink apply) {
  if (phase_ == Phase::kBeforeCheckpoint && kind != PartKind::kCheckpointBegin) {
    return absl::OkStatus();
  }
  switch (kind) {
    case PartKind::kEffects:
      recovered_.tail_bytes += bytes.size();
      recovered_.empty = false;
      return apply(bytes);
    case PartKind::kHeartbeat:
      recovered_.tail_bytes += kHeartbeatBytes;
      return absl::OkStatus();
    case PartKind::kWallTime:
      recovered_.wall_time = WallTime(Duration(ByteReader(bytes).Signed()));
      return absl::OkStatus();
    case PartKind::kCheckpointBegin:
      if (phase_ == Phase::kBeforeCheckpoint) phase_ = Phase::kInCheckpoint;
      slice_bytes_ = 0;
      tail_bytes_before_ = recovered_.tail_bytes;
      return absl::OkStatus();
    case PartKind::kCheckpointSlice:
      slice_bytes_ += bytes.size();
      if (phase_ != Phase::kInCheckpoint) {
        if (recovered_.unfinished == 0) recovered_.unfinished = commit_start_;
        recovered_.unfinished_bytes += bytes.size();
        return absl::OkStatus();
      }
      recovered_.empty = false;
      return apply(bytes);
    case PartKind::kCheckpointEnd:
      return EndCheckpoint();
  }
  return absl::DataLossError("a part is of an unknown kind");
}

absl::Status LogReader::EndCheckpoint() {
  // A restore writes its data as a checkpoint alone, with no effects that lead up to it.
  if (recovered_.empty) return Trimmed();
  phase_ = Phase::kTail;
  recovered_.unfinished = recovered_.unfinished_bytes = 0;
  recovered_.checkpoint_bytes = slice_bytes_;
  recovered_.tail_bytes -= tail_bytes_before_;
  return absl::OkStatus();
}

absl::StatusOr<Recovered> Recover(RecordLog& log, uint64_t head, EffectSink apply) {
  LogReader reader(log);
  do {
    const absl::Status status = reader.Advance(head, apply);
    RUNG_RETURN_IF_ERROR(IsTrimmed(status) ? Missing(reader.recovered().last.sequence + 1)
                                           : status);
  } while (!reader.Reached(head));
  return reader.recovered();
}

}  // namespace rung::storage
