// Between Protobuf's standard JSON form and its bytes. Thread-safe.
//
// Protobuf 3.21's own converter describes the types afresh for each message, and takes three times
// as long. Of the well-known types, this one has those that the API uses.
#pragma once

#include <google/protobuf/descriptor.h>

#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace rung::service::http {

// Fails with InvalidArgument, also for a field that the type does not have. No text is no fields.
absl::StatusOr<std::string> FromJson(const google::protobuf::Descriptor& type,
                                     std::string_view json);
absl::StatusOr<std::string> ToJson(const google::protobuf::Descriptor& type,
                                   std::string_view bytes);

}  // namespace rung::service::http
