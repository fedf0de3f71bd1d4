#pragma once

#include <cstddef>

namespace rung {

// How many lookups are worth prefetching together.
inline constexpr size_t kPrefetchWindow = 32;

inline void PrefetchLine(const void* address) {
  __builtin_prefetch(address);
  // Without this, GCC sees a function that only prefetches as doing nothing, and drops its calls.
  asm volatile("");
}

}  // namespace rung
