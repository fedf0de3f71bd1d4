#pragma once

#include <gmock/gmock.h>

#include "cli/text/failure.h"

namespace rung::cli {

// Matches a function that throws a Failure whose message has this text in it.
inline auto FailsWith(const std::string& text) {
  return testing::ThrowsMessage<Failure>(testing::HasSubstr(text));
}

}  // namespace rung::cli
