#pragma once

#include <cstdint>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/time/civil_time.h"
#include "absl/time/time.h"

namespace rung {

// The moments that a five-field cron expression names; calendar.proto gives the syntax.
//
// An expression that names every hour follows real time when the clocks change: it happens in both
// passes of a repeated hour, and not in a skipped one. With any other, a skipped time happens with
// the jump, and a repeated one the first time only.
class Cron {
 public:
  // Fails with InvalidArgument, also for an expression that would never happen.
  static absl::StatusOr<Cron> Parse(std::string_view expression);

  // The first moment strictly after `time`.
  absl::Time Next(absl::Time time, const absl::TimeZone& zone) const;
  // The last moment at or before `time`.
  absl::Time Last(absl::Time time, const absl::TimeZone& zone) const;

  bool once_a_day_at_most() const;

 private:
  enum Step { kBack = -1, kForward = 1 };

  Cron() = default;

  bool every_hour() const;
  bool HasADate() const;
  // The nearest minute that matches, which may be `minute` itself.
  absl::CivilMinute Match(absl::CivilMinute minute, Step step) const;
  // The first match that, by the rule for fixed times, happens after `time`.
  absl::CivilMinute FirstMatchAfter(absl::Time time, const absl::TimeZone& zone) const;

  // Bit n is set if the field takes the value n. Sunday is 0.
  uint64_t minutes_ = 0;
  uint64_t hours_ = 0;
  uint64_t days_ = 0;
  uint64_t months_ = 0;
  uint64_t weekdays_ = 0;
};

}  // namespace rung
