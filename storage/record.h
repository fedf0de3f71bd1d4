// One entry of the log: a commit, or a piece of a large one.

#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace rung::storage {

struct Record {
  uint64_t shard = 0;  // Always 0: there is one log.
  uint64_t epoch = 0;
  uint64_t sequence = 0;
  uint64_t checkpoint = 0;   // Where the latest finished checkpoint begins; 0 if there is none.
  bool ends_commit = false;  // A commit ends between requests.
  std::string_view payload;

  bool operator==(const Record&) const = default;
};

// Tells a record from any other that might take its place.
struct Mark {
  uint64_t sequence = 0;
  uint64_t checksum = 0;

  bool operator==(const Mark&) const = default;
};

// About what a record takes on a disk, with the header or the row that it is kept in.
inline uint64_t StoredBytes(std::string_view encoded) { return encoded.size() + 32; }

std::string EncodeRecord(const Record& record);
Mark MarkOf(uint64_t sequence, std::string_view encoded);

// Decodes what the log holds at `sequence`. The payload is a view of `bytes`.
absl::StatusOr<Record> DecodeRecord(uint64_t sequence, std::string_view bytes);

}  // namespace rung::storage
