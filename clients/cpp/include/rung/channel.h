// For plain gRPC calls to the servers that a Client would reach, with the same credentials.
#pragma once

#include <grpcpp/channel.h>
#include <grpcpp/client_context.h>

#include <memory>
#include <string>

#include "rung/options.h"

namespace rung {

// A channel with a connection of its own, or with `options.replica`, one to each of the host's IP
// addresses. The options must pass CheckOptions.
std::shared_ptr<grpc::Channel> OpenChannel(const std::string& address,
                                           const ClientOptions& options);

// Adds the headers that carry the token and ask for replica reads.
void AddHeaders(grpc::ClientContext& call, const ClientOptions& options);

}  // namespace rung
