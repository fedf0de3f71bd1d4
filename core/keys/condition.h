#pragma once

#include "absl/status/status.h"

namespace rung {

// When a write of a score or of an expiry goes ahead: Redis's NX, XX, GT and LT.
struct Condition {
  bool if_absent = false;
  bool if_present = false;
  bool if_greater = false;
  bool if_less = false;

  absl::Status Check() const {
    if (if_absent && (if_present || if_greater || if_less)) {
      return absl::InvalidArgumentError(
          "condition: if_absent (NX) cannot be combined with another condition");
    }
    if (if_greater && if_less) {
      return absl::InvalidArgumentError(
          "condition: if_greater (GT) cannot be combined with if_less (LT)");
    }
    return absl::OkStatus();
  }

  bool AllowsPresence(bool present) const { return present ? !if_absent : !if_present; }

  template <typename T>
  bool AllowsChange(const T& from, const T& to) const {
    return (!if_greater || to > from) && (!if_less || to < from);
  }
};

}  // namespace rung
