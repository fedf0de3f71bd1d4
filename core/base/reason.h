// The one way to tell errors apart where their status code is not enough. Messages are for people:
// no code compares or parses one.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace rung {

// Clients see these by name, so each is also listed in proto/rung/v1/error.proto.
enum class Reason : uint8_t {
  kWrongType,      // The key holds another type.
  kReadOnly,       // A replica was asked to write.
  kClientUnknown,  // The client that numbered this batch has been forgotten.
  kOutOfMemory,    // The server is at its memory limit.
  kOutOfDisk,      // The server is short of disk space.
  kKeyFull,        // The key has as many members, or the board as many seasons, as it can.
  kRequestFull,    // The request has used up its budget, so this operation of it did not run.
  kBusy,           // Too many calls, waiters or client buffers just now. Nothing ran.
  kNotLeader,      // Nothing ran, so the request is safe to send again or elsewhere.
  kShuttingDown,   // Likewise.
  kInDoubt,        // A write may have been applied, in whole or in part.
};

// An error with that reason, and the status code that goes with it.
absl::Status ErrorFor(Reason reason, absl::string_view message);

std::optional<Reason> ReasonOf(const absl::Status& status);
inline bool HasReason(const absl::Status& status, Reason reason) {
  return !status.ok() && ReasonOf(status) == reason;
}

// The name that clients see, such as WRONG_TYPE, and back.
std::string_view ReasonName(Reason reason);
std::optional<Reason> ReasonNamed(std::string_view name);

// The same code and reason in other words.
absl::Status WithMessage(const absl::Status& status, absl::string_view message);

}  // namespace rung
