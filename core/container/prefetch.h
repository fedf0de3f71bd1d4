#pragma once

#include <cstddef>

namespace rung {

// How many lookups are worth prefetching together.
inline constexpr size_t kPrefetchWindow = 16;

inline void PrefetchLine(const void* address) {
  __builtin_prefetch(address);
  // Without this, GCC sees a function that only prefetches as doing nothing, and drops its calls.
  asm volatile("");
}

inline void PrefetchLines(const void* start, size_t bytes) {
  for (size_t at = 0; at < bytes; at += 64) PrefetchLine(static_cast<const char*>(start) + at);
}

}  // namespace rung
