#include "core/base/reason.h"

#include <iterator>
#include <string>

#include "absl/strings/cord.h"

namespace rung {
namespace {

constexpr char kReasonPayload[] = "rung/reason";

struct ReasonInfo {
  std::string_view name;
  absl::StatusCode code;
};

// In the order of the enum.
constexpr ReasonInfo kReasons[] = {
    {"WRONG_TYPE", absl::StatusCode::kFailedPrecondition},
    {"READ_ONLY", absl::StatusCode::kFailedPrecondition},
    {"CLIENT_UNKNOWN", absl::StatusCode::kFailedPrecondition},
    {"OUT_OF_MEMORY", absl::StatusCode::kResourceExhausted},
    {"OUT_OF_DISK", absl::StatusCode::kResourceExhausted},
    {"KEY_FULL", absl::StatusCode::kResourceExhausted},
    {"REQUEST_FULL", absl::StatusCode::kResourceExhausted},
    {"BUSY", absl::StatusCode::kResourceExhausted},
    {"NOT_LEADER", absl::StatusCode::kUnavailable},
    {"SHUTTING_DOWN", absl::StatusCode::kUnavailable},
    {"IN_DOUBT", absl::StatusCode::kUnavailable},
};
static_assert(std::size(kReasons) == static_cast<size_t>(Reason::kInDoubt) + 1);

}  // namespace

absl::Status ErrorFor(Reason reason, absl::string_view message) {
  const ReasonInfo& info = kReasons[static_cast<size_t>(reason)];
  absl::Status status(info.code, message);
  status.SetPayload(kReasonPayload, absl::Cord(std::string(info.name)));
  return status;
}

std::optional<Reason> ReasonOf(const absl::Status& status) {
  const auto name = status.GetPayload(kReasonPayload);
  return name ? ReasonNamed(std::string(*name)) : std::nullopt;
}

std::string_view ReasonName(Reason reason) { return kReasons[static_cast<size_t>(reason)].name; }

std::optional<Reason> ReasonNamed(std::string_view name) {
  for (size_t i = 0; i < std::size(kReasons); ++i) {
    if (kReasons[i].name == name) return static_cast<Reason>(i);
  }
  return std::nullopt;
}

absl::Status WithMessage(const absl::Status& status, absl::string_view message) {
  const std::optional<Reason> reason = ReasonOf(status);
  return reason ? ErrorFor(*reason, message) : absl::Status(status.code(), message);
}

}  // namespace rung
