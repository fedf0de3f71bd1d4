#pragma once

#include <grpcpp/server.h>

namespace rung::service {

// Asks every client to start its next call on another connection, with HTTP/2's graceful GOAWAY.
// The server goes on answering, and closes each connection once its client has acknowledged that
// and has no call left on it. Calling this again affects only connections that are new.
void SendGoaways(grpc::Server& server);

}  // namespace rung::service
