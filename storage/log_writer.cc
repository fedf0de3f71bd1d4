#include "storage/log_writer.h"

#include <cassert>
#include <utility>

#include "absl/functional/bind_front.h"
#include "core/base/status.h"
#include "storage/record.h"
#include "storage/slice_remover.h"

namespace rung::storage {

// A part is split only if no record can hold it, because a split slice cannot be removed.
absl::Status LogWriter::Write(const CommitBuffer& commit) {
  assert(!commit.empty());
  if (commit.begins_checkpoint()) position_.unfinished = position_.head + 1;
  followers_must_play_ = commit.effect_bytes() > 0 || commit.ends_checkpoint();
  std::string_view rest = commit.bytes();
  size_t whole_part_bytes = 0;  // At the start of `rest`.
  const auto fill_records = [&](PartKind /*kind*/, std::string_view part) {
    const auto part_end = [&] {
      return static_cast<size_t>(part.data() + part.size() - rest.data());
    };
    while (part_end() > max_payload_bytes_) {
      const size_t size = whole_part_bytes > 0 ? whole_part_bytes : max_payload_bytes_;
      RUNG_RETURN_IF_ERROR(Append(rest.substr(0, size), /*ends_commit=*/false));
      rest.remove_prefix(size);
      whole_part_bytes = 0;
    }
    whole_part_bytes = part_end();
    return absl::OkStatus();
  };
  if (rest.size() > max_payload_bytes_) RUNG_RETURN_IF_ERROR(ForEachPart(rest, fill_records));
  if (commit.ends_checkpoint()) {
    assert(position_.unfinished > position_.checkpoint);
    position_.checkpoint = std::exchange(position_.unfinished, 0);
  }
  RUNG_RETURN_IF_ERROR(Append(rest, /*ends_commit=*/true));
  committed_ = position_.head;
  return absl::OkStatus();
}

absl::Status LogWriter::Append(std::string_view payload, bool ends_commit) {
  const Record record{.epoch = position_.epoch,
                      .sequence = ++position_.head,
                      .checkpoint = position_.checkpoint,
                      .ends_commit = ends_commit,
                      .payload = payload};
  const std::string encoded = EncodeRecord(record);
  position_.offset += StoredBytes(encoded);
  return log_.Append(record.epoch, record.sequence, encoded);
}

absl::Status LogWriter::RemoveUnfinishedCheckpoint() {
  if (position_.unfinished == 0) return absl::OkStatus();
  assert(position_.unfinished > position_.checkpoint);
  SliceRemover remover;
  return log_.Shrink(position_.epoch, std::exchange(position_.unfinished, 0),
                     absl::bind_front(&SliceRemover::Remove, &remover));
}

}  // namespace rung::storage
