#include "cli/frame/calendar.h"

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "cli/text/failure.h"

namespace rung::cli {
namespace {

std::string FormatDays(const v1::Calendar& calendar) {
  if (calendar.period() == v1::PERIOD_WEEKLY) {
    return "weekly on " + EnumWord(std::max(calendar.weekday(), v1::WEEKDAY_MONDAY));
  }
  if (calendar.period() == v1::PERIOD_MONTHLY) {
    return absl::StrFormat("monthly on day %d", std::max(calendar.day_of_month(), 1));
  }
  if (calendar.every_days() <= 1) return "daily";
  return absl::StrFormat("every %d days from %s", calendar.every_days(), calendar.anchor_date());
}

void ImplyPeriod(v1::Calendar& calendar, v1::Period period) {
  if (calendar.period() == v1::PERIOD_UNSPECIFIED) calendar.set_period(period);
}

}  // namespace

void AddCalendar(CLI::App& command, std::optional<v1::Calendar>& target) {
  using Text = const std::string&;
  const auto add = [&](Text name, Text type_name, Text help, void (*set)(v1::Calendar&, Text)) {
    const auto take = [&target, set](Text text) { set(target ? *target : target.emplace(), text); };
    AddParsed(command, name, type_name, help, take)->group("Calendar");
  };
  add("--period", EnumWords(*v1::Period_descriptor()), "How often",
      [](v1::Calendar& calendar, Text text) { calendar.set_period(ParseEnum<v1::Period>(text)); });
  add("--cron", "EXPRESSION", "In place of a period, as '0 9,18 * * MON-FRI' or @hourly",
      [](v1::Calendar& calendar, Text text) {
        if (text.empty()) throw Failure("it is empty; give five fields, such as '0 9 * * *'");
        calendar.set_cron(text);
      });
  add("--local-time", "HH:MM", "The time of day (default: 00:00)",
      [](v1::Calendar& calendar, Text text) { calendar.set_local_time(text); });
  add("--time-zone", "NAME", "Such as America/New_York (default: UTC)",
      [](v1::Calendar& calendar, Text text) { calendar.set_time_zone(text); });
  add("--weekday", "DAY", "Weekly, on this day (default: monday)",
      [](v1::Calendar& calendar, Text text) {
        ImplyPeriod(calendar, v1::PERIOD_WEEKLY);
        calendar.set_weekday(ParseEnum<v1::Weekday>(text));
      });
  add("--day-of-month", "N", "Monthly, on this day (default: 1)",
      [](v1::Calendar& calendar, Text text) {
        ImplyPeriod(calendar, v1::PERIOD_MONTHLY);
        calendar.set_day_of_month(ParseCount(text));
      });
  add("--every-days", "N", "Every N days, counted from --anchor-date",
      [](v1::Calendar& calendar, Text text) {
        ImplyPeriod(calendar, v1::PERIOD_DAILY);
        calendar.set_every_days(ParseCount(text));
      });
  add("--anchor-date", "YYYY-MM-DD", "Any one date on which --every-days falls",
      [](v1::Calendar& calendar, Text text) { calendar.set_anchor_date(text); });
}

void RequirePeriod(const v1::Calendar& calendar) {
  if (calendar.period() != v1::PERIOD_UNSPECIFIED || !calendar.cron().empty()) return;
  throw Failure(
      "--time-zone, --local-time and --anchor-date only adjust a calendar; to start one, add "
      "--period daily, weekly or monthly, or --cron",
      ExitCode::kUsage);
}

std::string FormatCalendar(const v1::Calendar& calendar) {
  const std::string zone = calendar.time_zone().empty() ? "UTC" : calendar.time_zone();
  if (!calendar.cron().empty()) return absl::StrFormat("cron %s %s", calendar.cron(), zone);
  return absl::StrFormat("%s at %s %s", FormatDays(calendar),
                         calendar.local_time().empty() ? "00:00" : calendar.local_time(), zone);
}

std::string FormatTimes(const Times& times) {
  return absl::StrJoin(times, ", ",
                       [](std::string* out, const auto& time) { *out += FormatTime(time); });
}

}  // namespace rung::cli
