// Builds batches from requests that are already encoded, and cuts replies into encoded responses.
// So a call is encoded once, on its caller's thread, and is never copied into a v1::Operation.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace rung::client_internal {

// Appends a field of type string, bytes or message.
void AppendField(std::string& message, int field, std::string_view value);

// These two make a PipelineRequest, in this order. The first alone makes an ExecuteRequest too.
void AppendOperation(std::string& batch, int operation_field, std::string_view request);
void AppendNumber(std::string& batch, const std::string& client_id, uint64_t sequence);

struct BatchReply {
  std::vector<absl::StatusOr<std::string_view>> results;  // Views into the reply's bytes.
  absl::Status refusal;                                   // Of the whole batch.
  uint64_t sequence = 0;
};

// Reads a PipelineResponse or an ExecuteResponse. A malformed one reads as an INTERNAL refusal.
BatchReply ReadBatchReply(std::string_view bytes);

}  // namespace rung::client_internal
