#include "service/api/calendar_convert.h"

#include <optional>

#include "core/base/status.h"
#include "service/api/enums.h"

namespace rung::service {
namespace {

bool IsOnlyATimeOfDay(const v1::Calendar& calendar) {
  return calendar.period() == v1::PERIOD_UNSPECIFIED && calendar.every_days() == 0 &&
         calendar.cron().empty() &&
         !(calendar.local_time().empty() && calendar.time_zone().empty());
}

}  // namespace

absl::StatusOr<Calendar> FromProto(const v1::Calendar& in) {
  std::optional<Period> period;
  if (in.period() != v1::PERIOD_UNSPECIFIED) {
    RUNG_ASSIGN_OR_RETURN(period, ToEnum("calendar.period", in.period(), Period::kMonthly));
  }
  return Calendar::Create({.period = period,
                           .local_time = in.local_time(),
                           .time_zone = in.time_zone(),
                           .weekday = in.weekday(),
                           .day_of_month = in.day_of_month(),
                           .every_days = in.every_days(),
                           .anchor_date = in.anchor_date(),
                           .cron = in.cron()});
}

void ToProto(const Calendar& calendar, v1::Calendar* out) {
  const CalendarSpec& spec = calendar.spec();
  if (spec.period) out->set_period(FromEnum<v1::Period>(*spec.period));
  out->set_local_time(spec.local_time);
  out->set_time_zone(spec.time_zone);
  out->set_weekday(static_cast<v1::Weekday>(spec.weekday));
  out->set_day_of_month(spec.day_of_month);
  out->set_every_days(spec.every_days);
  out->set_anchor_date(spec.anchor_date);
  out->set_cron(spec.cron);
}

absl::Status ReconcileCalendar(const v1::Calendar& old, const v1::Calendar& given,
                               v1::Calendar& merged) {
  if (old.period() == v1::PERIOD_UNSPECIFIED && old.cron().empty()) {
    if (!IsOnlyATimeOfDay(merged)) return absl::OkStatus();
    return absl::InvalidArgumentError(
        "the board has no calendar, and a time or a zone alone starts none; to have its seasons "
        "end on one, set seasons.calendar.period too");
  }
  const bool gains_cron = old.cron().empty() && !merged.cron().empty();
  if (gains_cron) {
    merged.set_period(given.period());
    merged.set_local_time(given.local_time());
  } else if (merged.period() != old.period()) {
    merged.set_cron(given.cron());
  } else {
    return absl::OkStatus();
  }
  merged.set_weekday(given.weekday());
  merged.set_day_of_month(given.day_of_month());
  merged.set_every_days(given.every_days());
  merged.set_anchor_date(given.anchor_date());
  return absl::OkStatus();
}

}  // namespace rung::service
