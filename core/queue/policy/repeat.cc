#include "core/queue/policy/repeat.h"

#include "core/base/status.h"

namespace rung {

WallTime Repeat::RunAfter(WallTime time, WallTime run) const {
  if (calendar()) return calendar()->Next(time);
  const Duration offset = (time - run) % *interval();  // Negative if `run` is the later one.
  return time - offset + (offset < Duration::zero() ? Duration::zero() : *interval());
}

// The interval, or a zero and then the calendar.
void Repeat::Encode(ByteWriter& out) const {
  out.Varint(interval() ? interval()->count() : 0);
  if (calendar()) calendar()->Encode(out);
}

absl::StatusOr<Repeat> Repeat::Decode(ByteReader& in) {
  if (const Duration interval(in.Varint()); interval > Duration::zero()) return Repeat(interval);
  RUNG_ASSIGN_OR_RETURN(Calendar calendar, Calendar::Decode(in));
  return Repeat(std::move(calendar));
}

}  // namespace rung
