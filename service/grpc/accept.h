#pragma once

#include "service/grpc/raw_service.h"

namespace rung::service {

// Each accepts calls at the endpoint, one after another, until the server shuts down.
void AcceptUnaryCalls(const Endpoint& endpoint);
void AcceptStreamCalls(const Endpoint& endpoint);

}  // namespace rung::service
