#pragma once

#include <string>

#include "service/access/gate.h"
#include "service/api/method_table.h"
#include "service/calls/call_loop.h"

namespace rung::service {

// The same in gRPC and in the Connect protocol.
inline std::string PathOf(const Method& method) {
  return "/" + method.descriptor->service()->full_name() + "/" + method.descriptor->name();
}

// What a call is for, and where it runs.
struct Route {
  const Method& method;
  Engine& engine;
  Gate& gate;
  CallLoop& loop;
};

}  // namespace rung::service
