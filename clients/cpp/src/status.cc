#include "clients/cpp/src/status.h"

#include <string>
#include <utility>

#include "absl/strings/cord.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace rung {
namespace {

constexpr char kReasonPayload[] = "rung/reason";
constexpr char kInDoubtPayload[] = "rung/in-doubt";

}  // namespace

std::string ErrorReason(const absl::Status& status) {
  return std::string(status.GetPayload(kReasonPayload).value_or(absl::Cord()));
}

bool InDoubt(const absl::Status& status) { return status.GetPayload(kInDoubtPayload).has_value(); }

namespace client_internal {

absl::Status FromGrpc(const grpc::Status& status) {
  const auto code = static_cast<absl::StatusCode>(status.error_code());
  v1::StatusDetails details;
  v1::ErrorInfo info;
  if (details.ParseFromString(status.error_details()) && !details.details().empty()) {
    info.ParseFromString(details.details(0).value());
  }
  // A server that is short of buffers resets streams with a code that reads as RESOURCE_EXHAUSTED.
  const bool reset =
      (code == absl::StatusCode::kInternal || code == absl::StatusCode::kResourceExhausted) &&
      info.reason().empty() && absl::StrContains(status.error_message(), "RST_STREAM");
  if (reset || code == absl::StatusCode::kCancelled || code == absl::StatusCode::kUnknown) {
    return absl::UnavailableError(status.error_message());
  }
  return WithReason({code, status.error_message()}, info.reason());
}

absl::Status FromReply(const v1::Error& error) {
  if (error.code() == 0) return absl::InternalError("the server sent an error with no code");
  return WithReason({static_cast<absl::StatusCode>(error.code()), error.message()},
                    error.info().reason());
}

absl::Status WithReason(absl::Status status, const std::string& reason) {
  if (!reason.empty()) status.SetPayload(kReasonPayload, absl::Cord(reason));
  return status;
}

bool IsTransient(const absl::Status& status) {
  return absl::IsUnavailable(status) || ErrorReason(status) == "BUSY";
}

bool MayHaveRun(const absl::Status& status) {
  const std::string reason = ErrorReason(status);
  if (absl::IsUnavailable(status)) return reason != "NOT_LEADER" && reason != "SHUTTING_DOWN";
  return absl::IsDeadlineExceeded(status) || absl::IsInternal(status) || absl::IsDataLoss(status);
}

absl::Status MarkedInDoubt(absl::Status status) {
  status.SetPayload(kInDoubtPayload, absl::Cord());
  return status;
}

absl::Status DeadlinePassed(bool sent, bool writes, const absl::Status& cause) {
  std::string message = sent ? "the deadline passed before an answer came"
                             : "the deadline passed before the call could be sent";
  if (sent && writes) message += ", so the write may have been applied";
  if (!cause.ok()) absl::StrAppend(&message, " (", cause.message(), ")");
  const absl::Status status = absl::DeadlineExceededError(message);
  return sent && writes ? MarkedInDoubt(status) : status;
}

}  // namespace client_internal
}  // namespace rung
