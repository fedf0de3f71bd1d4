// For an enum of core's that lists the values of an API enum in the same order, default first, and
// without its UNSPECIFIED.
#pragma once

#include <string_view>

#include "absl/status/statusor.h"
#include "absl/strings/str_format.h"

namespace rung::service {

// `last` is the last value of core's enum.
template <typename Enum>
absl::StatusOr<Enum> ToEnum(std::string_view field, int value, Enum last) {
  if (value < 0 || value > static_cast<int>(last) + 1) {
    return absl::InvalidArgumentError(
        absl::StrFormat("%s is %d, which is not a value that this server knows", field, value));
  }
  return static_cast<Enum>(value == 0 ? 0 : value - 1);
}

template <typename ApiEnum, typename Enum>
ApiEnum FromEnum(Enum value) {
  return static_cast<ApiEnum>(static_cast<int>(value) + 1);
}

}  // namespace rung::service
