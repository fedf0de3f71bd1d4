#include "service/api/convert.h"

#include <chrono>
#include <optional>

#include "absl/strings/str_format.h"
#include "core/base/reason.h"
#include "core/base/status.h"

namespace rung::service {
namespace {

constexpr int64_t kTenThousandYearsInSeconds = 315'576'000'000;

absl::StatusOr<Duration> JoinSecondsAndNanos(std::string_view field, int64_t seconds, int nanos) {
  if (nanos <= -1'000'000'000 || nanos >= 1'000'000'000) {
    return absl::InvalidArgumentError(
        absl::StrFormat("%s.nanos is %d; it must be less than a second", field, nanos));
  }
  if (seconds < -kTenThousandYearsInSeconds || seconds > kTenThousandYearsInSeconds) {
    return absl::OutOfRangeError(absl::StrFormat(
        "%s.seconds is %d, which is over 10,000 years; was it given in milliseconds?", field,
        seconds));
  }
  return std::chrono::seconds(seconds) +
         std::chrono::ceil<Duration>(std::chrono::nanoseconds(nanos));
}

}  // namespace

absl::StatusOr<Duration> ToDuration(std::string_view field,
                                    const google::protobuf::Duration& span) {
  return JoinSecondsAndNanos(field, span.seconds(), span.nanos());
}

absl::StatusOr<WallTime> ToWallTime(std::string_view field,
                                    const google::protobuf::Timestamp& time) {
  RUNG_ASSIGN_OR_RETURN(Duration span, JoinSecondsAndNanos(field, time.seconds(), time.nanos()));
  return WallTime(span);
}

void SetDuration(Duration span, google::protobuf::Duration& out) {
  out.set_seconds(span.count() / 1'000'000);
  out.set_nanos(span.count() % 1'000'000 * 1000);
}

void SetTimestamp(WallTime time, google::protobuf::Timestamp& out) {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(time);
  out.set_seconds(seconds.time_since_epoch().count());
  out.set_nanos((time - seconds).count() * 1000);
}

void SetError(const absl::Status& status, v1::Error& out) {
  out.set_code(status.raw_code());
  out.set_message(std::string(status.message()));
  if (const std::optional<Reason> reason = ReasonOf(status)) {
    out.mutable_info()->set_reason(std::string(ReasonName(*reason)));
    out.mutable_info()->set_domain("rung");
  }
}

}  // namespace rung::service
