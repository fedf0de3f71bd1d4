#pragma once

#include <tuple>
#include <utility>
#include <variant>

#include "absl/status/statusor.h"
#include "core/base/bytes.h"
#include "core/base/time.h"
#include "core/calendar/calendar.h"

namespace rung {

// When the runs of a recurring task fall: a fixed time apart, or on a calendar.
class Repeat {
 public:
  explicit Repeat(Duration interval) : rule_(interval) {}
  explicit Repeat(Calendar calendar) : rule_(std::move(calendar)) {}

  // Exactly one of the two is not null.
  const Duration* interval() const { return std::get_if<Duration>(&rule_); }
  const Calendar* calendar() const { return std::get_if<Calendar>(&rule_); }

  auto reply_fields() const { return std::tuple(interval(), calendar()); }
  bool operator==(const Repeat&) const = default;

  // When a series that is given no time begins.
  WallTime FirstRun(WallTime now) const { return calendar() ? calendar()->Next(now) : now; }
  // The first run strictly after `time`, in the series that has one at `run`.
  WallTime RunAfter(WallTime time, WallTime run) const;

  void Encode(ByteWriter& out) const;
  static absl::StatusOr<Repeat> Decode(ByteReader& in);

 private:
  std::variant<Duration, Calendar> rule_;
};

}  // namespace rung
