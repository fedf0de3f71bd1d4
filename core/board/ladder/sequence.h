// The last word of an entry's key. It rises with every change on a board, which puts ties in the
// order in which they were reached, and it also says when that was:
//
//   9 bits of generation | 52 bits of microseconds since 1970 | 3 bits of count
//
// The generation rises when the clock steps back. Format 1 counted from 1, and so has no times.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "core/base/time.h"

namespace rung {

inline constexpr int kSequenceCountBits = 3;
inline constexpr uint64_t kSequenceGeneration = uint64_t{1} << 55;

inline uint64_t NextTieSequence(uint64_t last, WallTime now) {
  // Short of the field's end, so that counting on cannot carry into the generation.
  constexpr int64_t kLatestMicros = (int64_t{1} << 52) - (int64_t{1} << 44);
  // A sequence may run a second ahead of the clock, as it does within a large batch.
  constexpr uint64_t kMostAhead = uint64_t{1'000'000} << kSequenceCountBits;

  const uint64_t micros = std::clamp<int64_t>(now.time_since_epoch().count(), 0, kLatestMicros);
  const uint64_t next = (last & -kSequenceGeneration) | micros << kSequenceCountBits;
  if (next > last) return next;
  const bool in_last_generation = last >= -kSequenceGeneration;
  return last - next < kMostAhead || in_last_generation ? last + 1 : next + kSequenceGeneration;
}

inline std::optional<WallTime> UpdateTimeOf(uint64_t sequence) {
  constexpr uint64_t kEarliestMicros = uint64_t{1} << 45;  // In 1971. Below it lie plain counts.
  const uint64_t micros = (sequence % kSequenceGeneration) >> kSequenceCountBits;
  return micros < kEarliestMicros ? std::nullopt : std::optional(WallTime(Duration(micros)));
}

}  // namespace rung
