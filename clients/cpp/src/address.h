#pragma once

#include <string>

namespace rung::client_internal {

// Whether a HOST:PORT names this machine, in any spelling that needs no lookup.
bool IsLoopback(const std::string& address);

}  // namespace rung::client_internal
