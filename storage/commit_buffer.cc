#include "storage/commit_buffer.h"

#include <cassert>

#include "core/base/bytes.h"
#include "core/base/status.h"

namespace rung::storage {

void CommitBuffer::Add(PartKind kind, std::string_view bytes) {
  assert(kind != PartKind::kCheckpointBegin || !(begins_checkpoint_ || ends_checkpoint_));
  bytes_.append(ByteWriter().Byte(static_cast<uint8_t>(kind)).Varint(bytes.size()).view());
  bytes_.append(bytes);
  if (kind == PartKind::kEffects) effect_bytes_ += bytes.size();
  begins_checkpoint_ |= kind == PartKind::kCheckpointBegin;
  ends_checkpoint_ |= kind == PartKind::kCheckpointEnd;
}

void CommitBuffer::Clear() {
  constexpr size_t kMaxKeptBytes = 4 << 20;  // One huge request must not hold memory for ever.
  bytes_.clear();
  if (bytes_.capacity() > kMaxKeptBytes) bytes_.shrink_to_fit();
  effect_bytes_ = 0;
  begins_checkpoint_ = ends_checkpoint_ = false;
}

absl::Status ForEachPart(std::string_view commit,
                         absl::FunctionRef<absl::Status(PartKind, std::string_view)> visit) {
  for (ByteReader reader(commit); !reader.empty();) {
    const auto kind = static_cast<PartKind>(reader.Byte());
    const std::string_view bytes = reader.Bytes();
    if (!reader.ok()) return absl::DataLossError("a part is cut short");
    RUNG_RETURN_IF_ERROR(visit(kind, bytes));
  }
  return absl::OkStatus();
}

}  // namespace rung::storage
