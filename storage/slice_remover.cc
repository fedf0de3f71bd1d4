#include "storage/slice_remover.h"

#include <utility>

#include "core/base/status.h"
#include "storage/commit_buffer.h"
#include "storage/record.h"

namespace rung::storage {

absl::StatusOr<std::string> SliceRemover::Remove(uint64_t sequence, std::string_view encoded) {
  RUNG_ASSIGN_OR_RETURN(Record record, DecodeRecord(sequence, encoded));
  if (std::exchange(epoch_, record.epoch) != record.epoch) unparsed_.clear();
  const size_t record_start = unparsed_.size();
  unparsed_.append(record.payload);

  std::string kept;
  size_t keep_from = record_start;
  size_t part_start = 0;
  // The only error is a part that goes on in the next record.
  ForEachPart(unparsed_, [&](PartKind kind, std::string_view bytes) {
    const size_t part_end = bytes.data() + bytes.size() - unparsed_.data();
    if (kind == PartKind::kCheckpointSlice && part_start >= record_start) {
      kept.append(unparsed_, keep_from, part_start - keep_from);
      keep_from = part_end;
    }
    part_start = part_end;
    return absl::OkStatus();
  }).IgnoreError();
  record.payload = kept.append(unparsed_, keep_from);
  unparsed_.erase(0, part_start);
  return EncodeRecord(record);
}

}  // namespace rung::storage
