#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>

namespace rung::storage {

// A histogram of how long commits took.
struct CommitTimes {
  static constexpr std::array kBoundsSeconds{100e-6, 250e-6, 500e-6, 0.001, 0.0025, 0.005, 0.01,
                                             0.025,  0.05,   0.1,    0.25,  1.0,    10.0};

  void Add(std::chrono::duration<double> time) {
    ++counts[std::ranges::lower_bound(kBoundsSeconds, time.count()) - kBoundsSeconds.begin()];
    total_seconds += time.count();
  }

  // Each is of the times up to its bound and over the one before. The last has no bound.
  std::array<uint64_t, kBoundsSeconds.size() + 1> counts{};
  double total_seconds = 0;
};

}  // namespace rung::storage
