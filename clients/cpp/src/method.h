// What the client needs to know of an RPC and of a request. All of it comes from the descriptors,
// so a new RPC or field needs no code here.
#pragma once

#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>

#include <chrono>
#include <string>

#include "absl/functional/any_invocable.h"
#include "absl/status/statusor.h"

namespace rung::client_internal {

struct Method {
  std::string path;
  bool writes = true;
  bool sliced = false;
  int operation_field = 0;  // In v1::Operation; 0 if no batch can hold it.
  const google::protobuf::FieldDescriptor* request_id = nullptr;
  const google::protobuf::FieldDescriptor* wait = nullptr;
};

// Fails for a request that would get its whole batch refused.
absl::StatusOr<std::string> Encode(const google::protobuf::Message& request);

bool HasRequestId(const Method& method, const google::protobuf::Message& request);
// How long the request asks the server to wait, rounded up.
std::chrono::milliseconds WaitOf(const Method& method, const google::protobuf::Message& request);
// Encodes the request anew at each call, with as much of its wait, counted from now, as is left.
absl::AnyInvocable<std::string()> WithWaitLeft(const Method& method,
                                               const google::protobuf::Message& request);

// 128 random bits, as text.
std::string RandomId();

}  // namespace rung::client_internal
