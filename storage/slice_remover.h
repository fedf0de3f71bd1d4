// Takes the slices of unfinished checkpoints out of records, and leaves everything else.
//
// Only a slice that lies wholly in one record goes. So the log is valid whichever of its records
// have been replaced, and a crash in between does no harm.

#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace rung::storage {

class SliceRemover {
 public:
  // Returns the record without its slices. Must be given consecutive records, from the start of a
  // commit that follows the end of the latest finished checkpoint.
  absl::StatusOr<std::string> Remove(uint64_t sequence, std::string_view encoded);

 private:
  uint64_t epoch_ = 0;
  std::string unparsed_;  // The start of a part that goes on in the next record.
};

}  // namespace rung::storage
