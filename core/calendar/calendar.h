#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/civil_time.h"
#include "absl/time/time.h"
#include "core/base/bytes.h"
#include "core/base/time.h"
#include "core/calendar/cron.h"

namespace rung {

enum class Period : uint8_t { kDaily, kWeekly, kMonthly };

// How many of its coming times a reply shows for a series or a board.
inline constexpr size_t kTimesShown = 5;

// A calendar as its user writes it. Zero and the empty string stand for the default.
struct CalendarSpec {
  std::optional<Period> period;  // Daily, unless there is a cron expression.
  std::string local_time;        // "HH:MM" or "HH:MM:SS"
  std::string time_zone;         // An IANA name.
  int weekday = 0;               // Weekly: 1 is Monday, 7 is Sunday.
  int day_of_month = 0;          // Monthly: a shorter month takes its last day.
  int every_days = 0;            // Daily.
  std::string anchor_date;       // Daily: "YYYY-MM-DD", any date on which the moment falls.
  std::string cron;              // In place of all the rest but the zone.

  bool operator==(const CalendarSpec&) const = default;
};

// Moments that recur at a local time in a named zone. They cut time into periods, each of which
// includes its start but not its end.
//
// A local time that the clocks skip happens with the jump; one that they repeat happens the first
// time only; cron.h has the exception. Create and Decode look in the system's time-zone database,
// and read a zone the first time they meet it.
class Calendar {
 public:
  static absl::StatusOr<Calendar> Create(CalendarSpec spec);

  // The last moment at or before `time`.
  WallTime Start(WallTime time) const;
  // The first moment strictly after `time`.
  WallTime Next(WallTime time) const;
  // `first`, and the moments after it, up to kTimesShown in all.
  std::vector<WallTime> TimesFrom(WallTime first) const;
  // Names the period that holds `time` by the local date of its start: "2025-01-06" if daily,
  // "2025-W02" (an ISO week) if weekly, "2025-01" if monthly. A cron expression's periods are named
  // as daily ones are, or as "2025-01-06T14:30" if a day may have several.
  std::string Label(WallTime time) const;

  // With its defaults filled in, so equal calendars have equal specs.
  const CalendarSpec& spec() const { return spec_; }
  // With room for the times that are shown beside it.
  auto reply_fields() const {
    return std::tuple_cat(
        std::tie(spec_.period, spec_.local_time, spec_.time_zone, spec_.weekday, spec_.day_of_month,
                 spec_.every_days, spec_.anchor_date, spec_.cron),
        std::tuple(std::array<WallTime, kTimesShown>()));
  }
  bool operator==(const Calendar& other) const { return spec_ == other.spec_; }

  void Encode(ByteWriter& out) const;
  static absl::StatusOr<Calendar> Decode(ByteReader& in);

 private:
  Calendar() = default;

  absl::Status ParseZone();
  absl::Status ParseCron();
  absl::Status ParseTime();
  absl::Status ParseDays();
  std::string CronLabel(WallTime time) const;

  // A period's moments are numbered consecutively, from an arbitrary zero.
  int64_t IndexAt(WallTime time) const;
  absl::CivilDay DateOf(int64_t index) const;
  WallTime MomentOf(int64_t index) const;

  CalendarSpec spec_;
  absl::TimeZone zone_;
  std::optional<Cron> cron_;
  int64_t second_of_day_ = 0;
  // A weekly calendar is a daily one that steps seven days from a date with the right weekday.
  absl::CivilDay anchor_;
  int step_days_ = 1;
};

}  // namespace rung
