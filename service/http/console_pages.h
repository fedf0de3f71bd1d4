#pragma once

#include "service/http/connection.h"
#include "service/http/message.h"

namespace rung::service::http {

// Responds with one of the console's files, and returns whether the request was for one. They hold
// no data, so need no token.
bool ServeConsole(const HttpRequest& request, Connection& connection);

}  // namespace rung::service::http
