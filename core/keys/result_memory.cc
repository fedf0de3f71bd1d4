#include "core/keys/result_memory.h"

#include "absl/strings/str_format.h"
#include "core/base/limits.h"
#include "core/base/reason.h"

namespace rung {

absl::Status CheckMemoryForResult(const Keyspace& keyspace, size_t bytes) {
  if (bytes <= kUncheckedResultBytes || keyspace.CheckMemoryFor(bytes).ok())
    return absl::OkStatus();
  return ErrorFor(Reason::kOutOfMemory,
                  absl::StrFormat("the result needs at least %s of memory, which is more than is "
                                  "free; ask for it in parts, with a range or a scan, or raise "
                                  "--max-memory",
                                  FormatBytes(bytes)));
}

}  // namespace rung
