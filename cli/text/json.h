// JSON for scripts.
#pragma once

#include <google/protobuf/message.h>

#include <string>

namespace rung::cli {

// One line in Protobuf's standard JSON mapping, with the field names of the protos. Zeros are
// written too, so that a score of 0 is not a missing field.
std::string ToJson(const google::protobuf::Message& message);

}  // namespace rung::cli
