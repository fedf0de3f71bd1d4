#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace rung {

// Names one delivery of one task. Clients see it as opaque text.
struct LeaseToken {
  // The views point into `text`. Fails with InvalidArgument, naming `field`.
  static absl::StatusOr<LeaseToken> Parse(std::string_view field, std::string_view text);
  std::string Format() const;

  std::string_view queue;
  std::string_view id;
  uint64_t sequence = 0;  // Tells the task from others that have had its id.
  uint64_t nonce = 0;     // Random, so that not even a restored backup repeats a token.
};

}  // namespace rung
