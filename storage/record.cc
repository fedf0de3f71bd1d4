#include "storage/record.h"

#include <algorithm>

#include "absl/strings/str_format.h"
#include "core/base/bytes.h"
#include "storage/log/envelope.h"

namespace rung::storage {

std::string EncodeRecord(const Record& record) {
  ByteWriter header;
  header.Varint(record.shard).Varint(record.epoch).Varint(record.sequence);
  header.Varint(record.checkpoint).Byte(record.ends_commit ? 1 : 0);
  return Seal(header.view(), record.payload);
}

Mark MarkOf(uint64_t sequence, std::string_view encoded) {
  encoded.remove_prefix(encoded.size() - std::min(encoded.size(), sizeof(uint64_t)));
  return {sequence, ByteReader(encoded).Fixed64()};
}

absl::StatusOr<Record> DecodeRecord(uint64_t sequence, std::string_view bytes) {
  const absl::StatusOr<std::string_view> body = Unseal(bytes);
  if (!body.ok()) return About(absl::StrFormat("record %d", sequence), body.status());
  ByteReader reader(*body);
  const Record record{.shard = reader.Varint(),
                      .epoch = reader.Varint(),
                      .sequence = reader.Varint(),
                      .checkpoint = reader.Varint(),
                      .ends_commit = reader.Byte() != 0,
                      .payload = reader.Rest()};
  if (!reader.ok() || record.sequence != sequence) {
    return absl::DataLossError(absl::StrFormat("record %d has the wrong header", sequence));
  }
  return record;
}

}  // namespace rung::storage
