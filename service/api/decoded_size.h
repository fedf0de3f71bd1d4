// Two bytes of a request can stand for an empty message that takes hundreds in memory. So a limit
// on its bytes is not enough, and whatever decodes one checks this as it goes.
#pragma once

#include <google/protobuf/arena.h>

#include <cstddef>

#include "absl/status/status.h"
#include "core/base/limits.h"

namespace rung::service {

// Room for a request of the largest size that is nothing but members of three bytes.
inline constexpr size_t kMaxDecodedBytes = 24 * kMaxRequestBytes;

inline absl::Status CheckDecodedSize(const google::protobuf::Arena& arena) {
  if (arena.SpaceAllocated() <= kMaxDecodedBytes) return absl::OkStatus();
  return absl::InvalidArgumentError("the request has too many items, which would take over " +
                                    FormatBytes(kMaxDecodedBytes) + " in memory; split it");
}

}  // namespace rung::service
