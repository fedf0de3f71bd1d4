#include "storage/recovery.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_format.h"
#include "core/base/bytes.h"
#include "core/base/status.h"
#include "core/keyspace/audit_trail.h"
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

LogReader::LogReader(RecordLog& log, uint64_t checkpoint, WallTime until)
    : log_(log), until_(until) {
  StartAt(checkpoint);
}

LogReader LogReader::Bookmark() const {
  LogReader bookmark = *this;
  if (!partial_commit_.empty()) bookmark.recovered_.last = {.sequence = commit_start_ - 1};
  std::string().swap(bookmark.partial_commit_);
  return bookmark;
}

absl::Status LogReader::Advance(uint64_t through, EffectSink apply) {
  if (phase_ == Phase::kUnstarted) RUNG_RETURN_IF_ERROR(Start(through));
  if (Reached(through)) return absl::OkStatus();
  RUNG_ASSIGN_OR_RETURN(const std::vector<std::string> records,
                        ReadAfter(log_, recovered_.last.sequence, kReadBytes));
  for (const std::string& bytes : records) {
    RUNG_ASSIGN_OR_RETURN(const Record record, DecodeRecord(recovered_.last.sequence + 1, bytes));
    RUNG_RETURN_IF_ERROR(Play(record, apply));
    recovered_.offset += StoredBytes(bytes);
    recovered_.last = MarkOf(record.sequence, bytes);
    recovered_.format = FormatOf(bytes);
    if (Reached(through)) break;
  }
  if (!Reached(through) || phase_ == Phase::kTail || until_) return absl::OkStatus();
  return absl::DataLossError(
      absl::StrFormat("the checkpoint at record %d has no end", recovered_.checkpoint));
}

absl::Status LogReader::Start(uint64_t through) {
  if (through > 0) {
    RUNG_ASSIGN_OR_RETURN(const std::vector<std::string> records, ReadAfter(log_, through - 1, 1));
    RUNG_ASSIGN_OR_RETURN(const Record last, DecodeRecord(through, records.front()));
    recovered_.checkpoint = last.checkpoint;
  }
  StartAt(recovered_.checkpoint);
  return absl::OkStatus();
}

void LogReader::StartAt(uint64_t checkpoint) {
  recovered_.checkpoint = checkpoint;
  recovered_.last.sequence = std::max<uint64_t>(checkpoint, 1) - 1;
  phase_ = checkpoint == 0 ? Phase::kTail : Phase::kBeforeCheckpoint;
}

absl::Status LogReader::Play(const Record& record, EffectSink apply) {
  if (record.epoch != epoch_) partial_commit_.clear();  // Its writer died before finishing it.
  if (partial_commit_.empty()) {
    commit_start_ = record.sequence;
    commit_offset_ = recovered_.offset;
  }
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
  const bool outside =
      passed_until_ || (phase_ == Phase::kBeforeCheckpoint && kind != PartKind::kCheckpointBegin);
  if (outside && kind != PartKind::kErasure) return absl::OkStatus();
  switch (kind) {
    case PartKind::kEffects:
      return PlayEffects(bytes, apply);
    case PartKind::kHeartbeat:
      recovered_.tail_bytes += kHeartbeatBytes;
      return absl::OkStatus();
    case PartKind::kWallTime:
      PlayWallTime(WallTime(Duration(ByteReader(bytes).Signed())));
      return absl::OkStatus();
    case PartKind::kErasure:
      if (!recovered_.erased_at) recovered_.erased_at.emplace(Duration(ByteReader(bytes).Signed()));
      last_erasure_ = commit_start_;
      return absl::OkStatus();
    case PartKind::kCheckpointBegin:
      if (phase_ == Phase::kBeforeCheckpoint) phase_ = Phase::kInCheckpoint;
      begin_ = commit_start_;
      begin_offset_ = commit_offset_;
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
      return EndCheckpoint(bytes);
  }
  return absl::DataLossError("a part is of an unknown kind");
}

absl::Status LogReader::PlayEffects(std::string_view effects, EffectSink apply) {
  recovered_.tail_bytes += effects.size();
  recovered_.empty = false;
  if (!until_ || phase_ != Phase::kTail) return apply(effects);
  const std::string_view earlier = AuditTrail::EffectsUntil(*until_, effects, recovered_.wall_time);
  passed_until_ = earlier.size() < effects.size();
  return apply(earlier);
}

void LogReader::PlayWallTime(WallTime time) {
  recovered_.wall_time = time;
  if (phase_ != Phase::kTail) return;
  if (until_) {
    passed_until_ = time > *until_;
  } else if (recovered_.history.empty()) {
    recovered_.history.Add({.checkpoint = recovered_.checkpoint, .time = time});
  }
}

absl::Status LogReader::EndCheckpoint(std::string_view history) {
  phase_ = Phase::kTail;
  if (until_) return absl::OkStatus();
  // A restore writes its data as a checkpoint alone, with no effects that lead up to it.
  if (recovered_.empty) return Trimmed();
  RUNG_ASSIGN_OR_RETURN(recovered_.history, History::Decode(history));
  if (!recovered_.history.empty()) {
    recovered_.offset += recovered_.history.latest().offset - begin_offset_;
  }
  if (last_erasure_ < begin_) recovered_.erased_at.reset();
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
