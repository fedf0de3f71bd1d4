// Reads a log back: the latest finished checkpoint and every effect since it began, in one pass.

#pragma once

#include <cstdint>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "storage/log/log.h"

namespace rung::storage {

struct Recovered {
  LogState log;                         // What was read, and so what to pass to Acquire.
  uint64_t checkpoint = 0;              // Where the checkpoint begins; 0 if there is none.
  uint64_t checkpoint_bytes = 0;        // Its size.
  uint64_t tail_bytes = 0;              // The size of the effects since it began.
  bool checkpoint_interrupted = false;  // The log ends in the middle of a later one.

  bool empty() const { return checkpoint == 0 && tail_bytes == 0; }
};

using EffectSink = absl::FunctionRef<absl::Status(std::string_view effects)>;

// Passes effects to `apply` in log order. Leaves out a batch whose last record was never written,
// and the slices of any later checkpoint. Changes nothing in the log. DataLoss names the record.
absl::StatusOr<Recovered> Recover(Log& log, EffectSink apply);

}  // namespace rung::storage
