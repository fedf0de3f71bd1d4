#pragma once

#include <grpcpp/completion_queue.h>

#include <memory>

#include "service/api/stream.h"
#include "service/calls/forwarder.h"

namespace rung::service {

// A handler that passes a stream's messages to another node and back. It holds one message in each
// direction, so flow control reaches from end to end.
std::shared_ptr<StreamHandler> StartRelay(std::shared_ptr<Stream> stream,
                                          std::unique_ptr<Forwarder::Hop> hop,
                                          grpc::CompletionQueue& queue);

}  // namespace rung::service
