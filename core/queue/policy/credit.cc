#include "core/queue/policy/credit.h"

#include <algorithm>
#include <cassert>
#include <chrono>

namespace rung {
namespace {

// Long enough for the workers behind it in line to be offered the task first.
constexpr Duration kShortestRest = std::chrono::milliseconds(1);
constexpr Duration kLongestRest = std::chrono::hours(1);
constexpr int kRestsToReachLongest = 11;

}  // namespace

Credit::State Credit::Poll(SteadyTime now) {
  if (now >= rest_end_) resting_ = false;
  return polled_ = state();
}

Credit::State Credit::state() const {
  if (stopped_) return State::kStopped;
  if (resting_) return State::kResting;
  return tasks_ < max_tasks_ && bytes_ < max_bytes_ ? State::kAvailable : State::kSpent;
}

void Credit::OnMessage(const Message& message) {
  if (message.max_tasks != 0) max_tasks_ = message.max_tasks;
  stopped_ |= message.stop;
  half_closed_ |= message.half_closed;
  EndRests();
  WakeIfChanged();
}

void Credit::OnLeased(size_t payload_bytes) {
  assert(state() == State::kAvailable);
  tasks_ += 1;
  bytes_ += payload_bytes;
  leased_since_rest_ = true;
}

void Credit::OnLeaseEnded(size_t payload_bytes) {
  Refund(payload_bytes);
  EndRests();
  WakeIfChanged();
}

// Rests last for next to no time, then for 3 leases, 15, 63 and so on. Leases that were taken
// before a rest began do not start another.
void Credit::OnLeaseRanOut(size_t payload_bytes, Duration lease, SteadyTime now) {
  Refund(payload_bytes);
  if (std::exchange(leased_since_rest_, false)) {
    resting_ = true;
    rest_end_ = now + std::clamp(lease * ((1 << 2 * rests_) - 1), kShortestRest, kLongestRest);
    if (!half_closed_ && rests_ < kRestsToReachLongest) ++rests_;
  }
  WakeIfChanged();
}

void Credit::Refund(size_t payload_bytes) {
  assert(tasks_ > 0 && bytes_ >= payload_bytes);
  tasks_ -= 1;
  bytes_ -= payload_bytes;
}

void Credit::EndRests() {
  resting_ = false;
  rests_ = 0;
}

void Credit::WakeIfChanged() {
  if (polled_ == State::kAvailable || polled_ == state()) return;
  polled_ = State::kAvailable;
  wake_();
}

}  // namespace rung
