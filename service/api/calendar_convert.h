// Calendars to and from their message, for seasons and for recurring tasks.
#pragma once

#include "absl/status/statusor.h"
#include "core/calendar/calendar.h"
#include "rung/v1/calendar.pb.h"

namespace rung::service {

absl::StatusOr<Calendar> FromProto(const v1::Calendar& in);
void ToProto(const Calendar& calendar, v1::Calendar* out);

// For an update that has `merged` the `given` fields into a board's `old` calendar. If the period
// has changed, or given way to a cron expression or the reverse, it clears what the old one left.
absl::Status ReconcileCalendar(const v1::Calendar& old, const v1::Calendar& given,
                               v1::Calendar& merged);

}  // namespace rung::service
