#include "core/calendar/calendar.h"

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <string_view>
#include <system_error>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "core/base/status.h"

namespace rung {
namespace {

constexpr int kMaxEveryDays = 3650;
constexpr size_t kMaxZoneName = 64;
constexpr absl::CivilDay kAMonday(1970, 1, 5);
// Stored in the place of a period.
constexpr uint64_t kCronMark = 3;

WallTime WallTimeOf(absl::Time time) { return WallTime(Duration(absl::ToUnixMicros(time))); }

// Abseil would also take a file's path, or "localtime", which differs from machine to machine.
bool LooksLikeZoneName(std::string_view name) {
  const auto allowed = [](char c) {
    return absl::ascii_isalnum(c) || c == '/' || c == '_' || c == '+' || c == '-';
  };
  return name.size() <= kMaxZoneName && absl::ascii_isupper(name.front()) &&
         std::ranges::all_of(name, allowed);
}

bool IsInZoneDatabase(const std::string& name) {
  if (name == "UTC" || name == "UTC0") return true;  // Built into Abseil.
  const char* folder = std::getenv("TZDIR");
  const std::filesystem::path database = folder && *folder != 0 ? folder : "/usr/share/zoneinfo";
  std::error_code error;
  return std::filesystem::is_regular_file(database / name, error);
}

// Abseil caches every name that it is asked for, for ever, so it gets only those that exist, in one
// spelling each.
bool LoadZone(const std::string& name, absl::TimeZone& zone) {
  // Loading a million boards should not take a million system calls.
  thread_local absl::flat_hash_set<std::string> known;
  if (known.contains(name)) return absl::LoadTimeZone(name, &zone);
  if (!LooksLikeZoneName(name) || !IsInZoneDatabase(name)) return false;
  return absl::LoadTimeZone(
      *known.insert(std::filesystem::path(name).lexically_normal().string()).first, &zone);
}

// Abseil's parser also takes out-of-range fields and loose spellings, which do not survive the trip
// back.
template <typename Civil>
bool ParseExactly(const std::string& text, Civil& civil) {
  return absl::ParseCivilTime(text, &civil) && absl::FormatCivilTime(civil) == text;
}

absl::Status CheckField(std::string_view name, int& value, bool applies, std::string_view period,
                        int max) {
  if (!applies) {
    if (value == 0) return absl::OkStatus();
    return absl::InvalidArgumentError(
        absl::StrFormat("calendar.%s is only for a %s calendar", name, period));
  }
  if (value < 0 || value > max) {
    return absl::InvalidArgumentError(
        absl::StrFormat("calendar.%s is %d; it must be from 1 to %d", name, value, max));
  }
  value = std::max(value, 1);
  return absl::OkStatus();
}

CalendarSpec ReadCalendarSpec(ByteReader& in) {
  const uint64_t period = in.Varint();
  if (period == kCronMark) {
    const std::string_view cron = in.Bytes();
    return {.time_zone = std::string(in.Bytes()), .cron = std::string(cron)};
  }
  return {.period = static_cast<Period>(period),
          .local_time = std::string(in.Bytes()),
          .time_zone = std::string(in.Bytes()),
          .weekday = static_cast<int>(in.Varint()),
          .day_of_month = static_cast<int>(in.Varint()),
          .every_days = static_cast<int>(in.Varint()),
          .anchor_date = std::string(in.Bytes())};
}

}  // namespace

absl::StatusOr<Calendar> Calendar::Create(CalendarSpec spec) {
  Calendar calendar;
  calendar.spec_ = std::move(spec);
  RUNG_RETURN_IF_ERROR(calendar.ParseZone());
  if (calendar.spec_.cron.empty()) {
    RUNG_RETURN_IF_ERROR(calendar.ParseTime());
    RUNG_RETURN_IF_ERROR(calendar.ParseDays());
  } else {
    RUNG_RETURN_IF_ERROR(calendar.ParseCron());
  }
  return calendar;
}

absl::Status Calendar::ParseZone() {
  if (spec_.time_zone.empty()) spec_.time_zone = "UTC";
  if (!LoadZone(spec_.time_zone, zone_)) {
    return absl::InvalidArgumentError(
        "calendar.time_zone is not in the server's time-zone database; use an IANA name such as "
        "America/New_York");
  }
  return absl::OkStatus();
}

absl::Status Calendar::ParseCron() {
  if (spec_ != CalendarSpec{.time_zone = spec_.time_zone, .cron = spec_.cron}) {
    return absl::InvalidArgumentError(
        "calendar.cron takes the place of a period; set no other field but time_zone with it");
  }
  RUNG_ASSIGN_OR_RETURN(cron_, Cron::Parse(spec_.cron));
  return absl::OkStatus();
}

absl::Status Calendar::ParseTime() {
  std::string& text = spec_.local_time;
  if (text.empty()) text = "00:00";
  if (text.find(':') == 1) text.insert(0, "0");
  if (text.size() == 5) text += ":00";
  absl::CivilSecond time;
  if (!ParseExactly("1970-01-01T" + text, time)) {
    return absl::InvalidArgumentError(
        "calendar.local_time must be HH:MM or HH:MM:SS, from 00:00 to 23:59:59");
  }
  second_of_day_ = time - absl::CivilSecond(1970);
  if (time.second() == 0) text.resize(5);
  return absl::OkStatus();
}

absl::Status Calendar::ParseDays() {
  if (!spec_.period) spec_.period = Period::kDaily;
  const bool daily = spec_.period == Period::kDaily;
  const bool weekly = spec_.period == Period::kWeekly;
  const bool monthly = spec_.period == Period::kMonthly;
  RUNG_RETURN_IF_ERROR(CheckField("every_days", spec_.every_days, daily, "daily", kMaxEveryDays));
  RUNG_RETURN_IF_ERROR(CheckField("weekday", spec_.weekday, weekly, "weekly", 7));
  RUNG_RETURN_IF_ERROR(CheckField("day_of_month", spec_.day_of_month, monthly, "monthly", 31));

  const std::string& anchor = spec_.anchor_date;
  if (!daily && !anchor.empty()) {
    return absl::InvalidArgumentError("calendar.anchor_date is only for a daily calendar");
  }
  if ((spec_.every_days > 1 || !anchor.empty()) &&
      (anchor.size() != 10 || !ParseExactly(anchor, anchor_))) {
    return absl::InvalidArgumentError(
        "calendar.anchor_date must be the date to count every_days from, as YYYY-MM-DD");
  }
  if (daily) step_days_ = spec_.every_days;
  if (weekly) {
    anchor_ = kAMonday + (spec_.weekday - 1);
    step_days_ = 7;
  }
  return absl::OkStatus();
}

WallTime Calendar::Start(WallTime time) const {
  return cron_ ? WallTimeOf(cron_->Last(absl::FromChrono(time), zone_)) : MomentOf(IndexAt(time));
}

WallTime Calendar::Next(WallTime time) const {
  if (cron_) return WallTimeOf(cron_->Next(absl::FromChrono(time), zone_));
  return MomentOf(IndexAt(time) + 1);
}

std::vector<WallTime> Calendar::TimesFrom(WallTime first) const {
  std::vector<WallTime> times{first};
  while (times.size() < kTimesShown) times.push_back(Next(times.back()));
  return times;
}

std::string Calendar::Label(WallTime time) const {
  if (cron_) return CronLabel(time);
  const absl::CivilDay date = DateOf(IndexAt(time));
  if (spec_.period == Period::kDaily) return absl::FormatCivilTime(date);
  if (spec_.period == Period::kMonthly) return absl::FormatCivilTime(absl::CivilMonth(date));
  const absl::TimeZone utc = absl::UTCTimeZone();
  return absl::FormatTime("%G-W%V", absl::FromCivil(date, utc), utc);
}

// The second pass of a repeated hour has its offset from UTC as well.
std::string Calendar::CronLabel(WallTime time) const {
  const absl::Time start = absl::FromChrono(Start(time));
  if (cron_->once_a_day_at_most()) return absl::FormatTime("%Y-%m-%d", start, zone_);
  const bool second_pass = absl::FromCivil(absl::ToCivilSecond(start, zone_), zone_) < start;
  return absl::FormatTime(second_pass ? "%Y-%m-%dT%H:%M%Ez" : "%Y-%m-%dT%H:%M", start, zone_);
}

int64_t Calendar::IndexAt(WallTime time) const {
  const absl::CivilDay today = absl::ToCivilDay(absl::FromChrono(time), zone_);
  int64_t index = spec_.period == Period::kMonthly
                      ? absl::CivilMonth(today) - absl::CivilMonth(1970)
                      : (today - anchor_) / step_days_;
  // One too far, since clocks that go back over midnight can return to the day before a moment.
  ++index;
  while (MomentOf(index) > time) --index;
  return index;
}

absl::CivilDay Calendar::DateOf(int64_t index) const {
  if (spec_.period != Period::kMonthly) return anchor_ + index * step_days_;
  const absl::CivilMonth month = absl::CivilMonth(1970) + index;
  return std::min(absl::CivilDay(month) + (spec_.day_of_month - 1), absl::CivilDay(month + 1) - 1);
}

WallTime Calendar::MomentOf(int64_t index) const {
  const absl::CivilSecond local = absl::CivilSecond(DateOf(index)) + second_of_day_;
  return WallTimeOf(absl::FromCivil(local, zone_));
}

void Calendar::Encode(ByteWriter& out) const {
  if (cron_) {
    out.Varint(kCronMark).Bytes(spec_.cron).Bytes(spec_.time_zone);
    return;
  }
  out.Varint(static_cast<uint64_t>(spec_.period.value_or(Period::kDaily)));
  out.Bytes(spec_.local_time);
  out.Bytes(spec_.time_zone);
  out.Varint(spec_.weekday);
  out.Varint(spec_.day_of_month);
  out.Varint(spec_.every_days);
  out.Bytes(spec_.anchor_date);
}

absl::StatusOr<Calendar> Calendar::Decode(ByteReader& in) {
  const CalendarSpec spec = ReadCalendarSpec(in);
  absl::StatusOr<Calendar> calendar = Create(spec);
  if (calendar.ok() || !in.ok() || !LooksLikeZoneName(spec.time_zone)) return calendar;
  if (absl::TimeZone zone; LoadZone(spec.time_zone, zone)) return calendar;
  return absl::FailedPreconditionError("this machine lacks the time zone " + spec.time_zone +
                                       "; install or update its tzdata package");
}

}  // namespace rung
