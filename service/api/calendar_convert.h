// Calendars to and from their message, for seasons and for recurring tasks.
#pragma once

#include "absl/status/statusor.h"
#include "core/calendar/calendar.h"
#include "rung/v1/calendar.pb.h"

namespace rung::service {

absl::StatusOr<Calendar> FromProto(const v1::Calendar& in);
void ToProto(const Calendar& calendar, v1::Calendar* out);

}  // namespace rung::service
