#include "core/queue/policy/limits.h"

#include <string>

#include "absl/strings/str_format.h"
#include "absl/time/time.h"

namespace rung {
namespace {

std::string SpanText(Duration span) { return absl::FormatDuration(absl::FromChrono(span)); }

}  // namespace

absl::Status CheckSpan(std::string_view field, Duration span, Duration least, Duration most) {
  if (span >= least && span <= most) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrFormat("%s is %s; it must be from %s to %s", field,
                                                    SpanText(span), SpanText(least),
                                                    SpanText(most)));
}

absl::Status CheckLease(std::optional<Duration> lease) {
  return lease ? CheckSpan("lease", *lease, kShortestSpan, kMaxLease) : absl::OkStatus();
}

absl::Status CheckDueTime(WallTime due, WallTime now) {
  if (due >= WallTime() && due <= now + kMaxDelay) return absl::OkStatus();
  const absl::Time time = absl::FromUnixMicros(due.time_since_epoch().count());
  return absl::OutOfRangeError(absl::StrFormat(
      "the task would be due in the year %d; it must be from 1970 to ten years from now",
      absl::ToCivilYear(time, absl::UTCTimeZone()).year()));
}

absl::Status CheckDelay(Duration delay, WallTime now) {
  if (delay >= Duration::zero()) return CheckDueTime(now + delay, now);
  return absl::InvalidArgumentError(
      absl::StrFormat("delay is %s; it must not be negative", SpanText(delay)));
}

}  // namespace rung
