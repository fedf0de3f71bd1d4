#include "service/api/calendar_convert.h"

#include "core/base/status.h"
#include "service/api/enums.h"

namespace rung::service {

absl::StatusOr<Calendar> FromProto(const v1::Calendar& in) {
  RUNG_ASSIGN_OR_RETURN(const Period period,
                        ToEnum("calendar.period", in.period(), Period::kMonthly));
  return Calendar::Create({.period = period,
                           .local_time = in.local_time(),
                           .time_zone = in.time_zone(),
                           .weekday = in.weekday(),
                           .day_of_month = in.day_of_month(),
                           .every_days = in.every_days(),
                           .anchor_date = in.anchor_date()});
}

void ToProto(const Calendar& calendar, v1::Calendar* out) {
  const CalendarSpec& spec = calendar.spec();
  out->set_period(FromEnum<v1::Period>(spec.period));
  out->set_local_time(spec.local_time);
  out->set_time_zone(spec.time_zone);
  out->set_weekday(static_cast<v1::Weekday>(spec.weekday));
  out->set_day_of_month(spec.day_of_month);
  out->set_every_days(spec.every_days);
  out->set_anchor_date(spec.anchor_date);
}

}  // namespace rung::service
