#pragma once

#include <span>
#include <string_view>

#include "service/resp/commands/call.h"

namespace rung::service::resp {

// Keeps a command for EXEC. The client must be in a transaction.
void Enqueue(std::span<const std::string_view> words, const Context& context);

// An EXEC with arguments still ends the transaction.
void AbortMalformedExec(const Context& context);

}  // namespace rung::service::resp
