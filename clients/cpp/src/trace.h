// Carries a producer's W3C trace context to the tasks that it schedules.
//
// The calls of a batch share their gRPC headers, so there it goes in the request. A call that goes
// by itself sends it as a header: a repeat of a `request_id` must be the same request, in any
// trace.
#pragma once

#include <google/protobuf/message.h>

#include <memory>
#include <string>

#include "rung/options.h"
#include "rung/v1/queue.pb.h"

namespace rung::client_internal {

inline constexpr char kTraceparent[] = "traceparent";

// Empty if the request cannot schedule a task, or if the caller has no valid trace context.
std::string TraceparentFor(const google::protobuf::Message& request, const ClientOptions& options);

// A copy of a request that schedules tasks, in which those with no trace context have this one.
std::unique_ptr<google::protobuf::Message> WithTraceparent(const google::protobuf::Message& request,
                                                           const std::string& traceparent);

// Puts the follow-up tasks of `task` in its trace, unless they are in another.
void ContinueTrace(const v1::Task& task, v1::CompleteRequest& outcome);

}  // namespace rung::client_internal
