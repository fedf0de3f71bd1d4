#pragma once

#include <algorithm>
#include <chrono>
#include <random>
#include <utility>

#include "clients/cpp/src/loop.h"

namespace rung::client_internal {

// Times the retries of one thing: the first at once, and later ones further apart, with jitter.
class Backoff {
 public:
  Clock::time_point NextTry() {
    thread_local std::minstd_rand random(std::random_device{}());
    const Clock::duration pause = std::exchange(next_, std::clamp(2 * next_, kShortest, kLongest));
    std::uniform_int_distribution jitter(pause.count() / 2, pause.count());
    return Clock::now() + Clock::duration(jitter(random));
  }

  void Reset() { next_ = {}; }

 private:
  static constexpr Clock::duration kShortest = std::chrono::milliseconds(20);
  static constexpr Clock::duration kLongest = std::chrono::milliseconds(500);

  Clock::duration next_{};
};

}  // namespace rung::client_internal
