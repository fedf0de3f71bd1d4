// grpc.health.v1. gRPC's own implementation starts threads that then poll for every other call too.
#pragma once

#include <vector>

#include "service/api/stream.h"

namespace rung::service {

// Check and Watch, both as streams, for the server as a whole and for the services of `methods`.
std::vector<Method> HealthMethods(const MethodTable& methods);

// Tells a stream that the server is stopping, if it is one that watches the server's health.
void ReportNotServing(Stream& stream);

}  // namespace rung::service
