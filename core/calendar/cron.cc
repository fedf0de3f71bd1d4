#include "core/calendar/cron.h"

#include <algorithm>
#include <bit>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "core/base/limits.h"
#include "core/base/status.h"

namespace rung {
namespace {

constexpr size_t kMaxCronBytes = 512;

constexpr std::pair<std::string_view, std::string_view> kCronNicknames[] = {
    {"@HOURLY", "0 * * * *"},   {"@DAILY", "0 0 * * *"},   {"@MIDNIGHT", "0 0 * * *"},
    {"@WEEKLY", "0 0 * * 0"},   {"@MONTHLY", "0 0 1 * *"}, {"@YEARLY", "0 0 1 1 *"},
    {"@ANNUALLY", "0 0 1 1 *"},
};
constexpr std::string_view kMonthNames[] = {"JAN", "FEB", "MAR", "APR", "MAY", "JUN",
                                            "JUL", "AUG", "SEP", "OCT", "NOV", "DEC"};
constexpr std::string_view kWeekdayNames[] = {"SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT"};

bool HasBit(uint64_t bits, int64_t n) { return (bits >> n & 1) != 0; }

// The syntax of one of the five fields.
struct CronField {
  absl::StatusOr<uint64_t> Parse(const std::string& list) const {
    uint64_t bits = 0;
    for (const absl::string_view item : absl::StrSplit(list, ',')) {
      RUNG_ASSIGN_OR_RETURN(const uint64_t more, ParseItem(std::string(item)));
      bits |= more;
    }
    return bits;
  }

  absl::StatusOr<uint64_t> ParseItem(const std::string& item) const {
    const size_t slash = item.find('/');
    const std::string range = item.substr(0, slash);
    std::optional<int> first = least;
    std::optional<int> last = most;
    if (const size_t dash = range.find('-'); dash != std::string::npos) {
      first = ParseValue(range.substr(0, dash));
      last = ParseValue(range.substr(dash + 1));
      if (first > 0 && last == 0 && wraps) last = most + 1;  // SAT-SUN
    } else if (range != "*") {
      first = ParseValue(range);
      if (slash == std::string::npos || first > last) last = first;
    }
    if (!first || !last) {
      const std::string or_names =
          names.empty() ? "" : absl::StrFormat(" or %s to %s", names.front(), names.back());
      return Refuse(item, absl::StrFormat("use *, or values from %d to %d%s", least,
                                          most + (wraps ? 1 : 0), or_names));
    }
    if (*first > *last) return Refuse(item, "a range cannot run backwards, so list two ranges");
    const std::optional<int> step =
        slash == std::string::npos ? 1 : ParseNumber(item.substr(slash + 1), 1, most + 1 - least);
    if (!step) {
      return Refuse(item, absl::StrFormat("a step must be from 1 to %d", most + 1 - least));
    }
    uint64_t bits = 0;
    for (int n = *first; n <= *last; n += *step) bits |= uint64_t{1} << (n > most ? least : n);
    return bits;
  }

  std::optional<int> ParseValue(const std::string& text) const {
    const auto named = std::ranges::find(names, text);
    if (named != names.end()) return least + static_cast<int>(named - names.begin());
    return ParseNumber(text, least, most + (wraps ? 1 : 0));
  }

  static std::optional<int> ParseNumber(const std::string& text, int from, int to) {
    int number = 0;
    const bool whole = std::ranges::all_of(text, absl::ascii_isdigit) &&
                       absl::SimpleAtoi(text, &number) && number >= from && number <= to;
    return whole ? std::optional(number) : std::nullopt;
  }

  absl::Status Refuse(const std::string& item, std::string_view advice) const {
    return absl::InvalidArgumentError(absl::StrFormat("calendar.cron has \"%s\" for the %s; %s",
                                                      absl::CHexEscape(item), title, advice));
  }

  std::string_view title;
  int least;
  int most;
  std::span<const std::string_view> names;  // Of the values from `least` on.
  bool wraps = false;                       // `most` + 1 stands for `least`.
};

absl::StatusOr<std::vector<std::string>> SplitCron(std::string_view expression) {
  RUNG_RETURN_IF_ERROR(CheckBytes("calendar.cron", expression.size(), kMaxCronBytes));
  std::string text(expression);
  absl::AsciiStrToUpper(&text);
  absl::StripAsciiWhitespace(&text);
  for (const auto& [nickname, meaning] : kCronNicknames) {
    if (text == nickname) text = meaning;
  }
  if (text.starts_with('@')) {
    return absl::InvalidArgumentError(
        "calendar.cron has an unknown name; use @hourly, @daily, @weekly, @monthly or @yearly");
  }
  std::vector<std::string> fields = absl::StrSplit(text, absl::ByAnyChar(" \t"), absl::SkipEmpty());
  if (fields.size() == 5) return fields;
  return absl::InvalidArgumentError(absl::StrFormat(
      "calendar.cron has %d field(s); it takes five, with no seconds or year: minute, hour, day "
      "of month, month and day of week",
      fields.size()));
}

// The first minute after this month, day or hour, or the last one before it.
template <typename Civil>
absl::CivilMinute MinuteBeyond(Civil unit, bool forward) {
  return forward ? absl::CivilMinute(unit + 1) : absl::CivilMinute(unit) - 1;
}

}  // namespace

absl::StatusOr<Cron> Cron::Parse(std::string_view expression) {
  RUNG_ASSIGN_OR_RETURN(const std::vector<std::string> fields, SplitCron(expression));
  Cron cron;
  RUNG_ASSIGN_OR_RETURN(cron.minutes_, CronField{"minute", 0, 59}.Parse(fields[0]));
  RUNG_ASSIGN_OR_RETURN(cron.hours_, CronField{"hour", 0, 23}.Parse(fields[1]));
  RUNG_ASSIGN_OR_RETURN(cron.days_, CronField{"day of month", 1, 31}.Parse(fields[2]));
  RUNG_ASSIGN_OR_RETURN(cron.months_, CronField{"month", 1, 12, kMonthNames}.Parse(fields[3]));
  const CronField weekday{"day of week", 0, 6, kWeekdayNames, /*wraps=*/true};
  RUNG_ASSIGN_OR_RETURN(cron.weekdays_, weekday.Parse(fields[4]));
  if (fields[2] != "*" && fields[4] != "*") {
    return absl::InvalidArgumentError(
        "calendar.cron gives both a day of month and a day of week, which some systems read as "
        "either and others as both; make one of them *");
  }
  if (cron.HasADate()) return cron;
  return absl::InvalidArgumentError(
      "calendar.cron would never happen, since none of its months has any of its days");
}

bool Cron::once_a_day_at_most() const {
  return std::has_single_bit(minutes_) && std::has_single_bit(hours_);
}

bool Cron::every_hour() const { return std::popcount(hours_) == 24; }

bool Cron::HasADate() const {
  constexpr int kLeapYear = 2000;
  const int first_day = std::countr_zero(days_);
  for (int month = 1; month <= 12; ++month) {
    if (HasBit(months_, month) && absl::CivilDay(kLeapYear, month, first_day).month() == month) {
      return true;
    }
  }
  return false;
}

absl::CivilMinute Cron::Match(absl::CivilMinute minute, Step step) const {
  const auto weekday = [&] { return (static_cast<int>(absl::GetWeekday(minute)) + 1) % 7; };
  while (true) {
    if (!HasBit(months_, minute.month())) {
      minute = MinuteBeyond(absl::CivilMonth(minute), step == kForward);
    } else if (!HasBit(days_, minute.day()) || !HasBit(weekdays_, weekday())) {
      minute = MinuteBeyond(absl::CivilDay(minute), step == kForward);
    } else if (!HasBit(hours_, minute.hour())) {
      minute = MinuteBeyond(absl::CivilHour(minute), step == kForward);
    } else if (!HasBit(minutes_, minute.minute())) {
      minute += step;
    } else {
      return minute;
    }
  }
}

// It loops only in the second pass of a repeated hour, whose times have happened already.
absl::CivilMinute Cron::FirstMatchAfter(absl::Time time, const absl::TimeZone& zone) const {
  absl::CivilMinute minute = absl::ToCivilMinute(time, zone);
  do {
    minute = Match(minute + 1, kForward);
  } while (absl::FromCivil(minute, zone) <= time);
  return minute;
}

// Real time is searched in stretches that have one offset from UTC.
absl::Time Cron::Next(absl::Time time, const absl::TimeZone& zone) const {
  if (!every_hour()) return absl::FromCivil(FirstMatchAfter(time, zone), zone);
  absl::Time from = absl::FromUnixSeconds(absl::ToUnixSeconds(time) + 1);
  while (true) {
    const absl::CivilSecond local = absl::ToCivilSecond(from, zone);
    const absl::CivilSecond match = Match(absl::CivilMinute(local + 59), kForward);
    const absl::Time moment = from + absl::Seconds(match - local);
    absl::TimeZone::CivilTransition change;
    if (!zone.NextTransition(from, &change) || moment < zone.At(change.to).trans) return moment;
    from = zone.At(change.to).trans;
  }
}

absl::Time Cron::Last(absl::Time time, const absl::TimeZone& zone) const {
  if (!every_hour()) return absl::FromCivil(Match(FirstMatchAfter(time, zone) - 1, kBack), zone);
  absl::Time from = absl::FromUnixSeconds(absl::ToUnixSeconds(time));
  while (true) {
    const absl::CivilSecond local = absl::ToCivilSecond(from, zone);
    const absl::CivilSecond match = Match(absl::CivilMinute(local), kBack);
    const absl::Time moment = from - absl::Seconds(local - match);
    absl::TimeZone::CivilTransition change;
    const bool changed = zone.PrevTransition(from + absl::Seconds(1), &change);
    if (!changed || moment >= zone.At(change.to).trans) return moment;
    from = zone.At(change.to).trans - absl::Seconds(1);
  }
}

}  // namespace rung
