// Errors as the Connect protocol writes them: https://connectrpc.com/docs/protocol#error-codes
#pragma once

#include <string>
#include <string_view>

#include "absl/status/status.h"

namespace rung::service::http {

// Such as "404 Not Found".
std::string_view HttpStatusOf(const absl::Status& error);
// The code and the message. A reason goes in the details, as google.rpc.ErrorInfo.
std::string ErrorJson(const absl::Status& error);

}  // namespace rung::service::http
