#include "core/set/member_list.h"

#include "absl/strings/str_format.h"

namespace rung {

absl::Status CheckNotNegative(std::string_view field, int64_t value) {
  if (value >= 0) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrFormat("%s is %d; give 0 or more", field, value));
}

}  // namespace rung
