#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <utility>

#include "core/queue/task.h"

namespace rung::service {

// How much more may be leased to one stream. The stream's thread spends it, and it comes back from
// whichever thread ends a lease.
//
// A lease that runs out stalls the stream, until its worker shows life or is given another chance.
// Otherwise a frozen worker would take the same tasks again and again, until they were dead.
class Credit final : public LeaseWatcher {
 public:
  Credit(int64_t tasks, int64_t bytes, std::function<void()> on_refund)
      : tasks_(tasks), bytes_(bytes), on_refund_(std::move(on_refund)) {}

  int64_t tasks() const { return tasks_; }
  int64_t bytes() const { return bytes_; }
  bool stalled() const override { return stalled_; }

  // If there is none, the next refund calls `on_refund`.
  bool Available() {
    awaited_ = true;  // Set first, so that a refund cannot slip between the check and the wait.
    const bool available = tasks_ > 0 && bytes_ > 0 && !stalled_;
    if (available) awaited_ = false;
    return available;
  }

  void Spend(size_t payload_bytes) {
    tasks_ -= 1;
    bytes_ -= static_cast<int64_t>(payload_bytes);
  }

  void ShowLife() {
    chances_ = 0;
    stalled_ = false;
  }
  void GiveChance() {
    ++chances_;
    stalled_ = false;
  }
  // Those given since the last sign of life.
  int chances() const { return chances_; }

  void LeaseEnded(size_t payload_bytes, bool ran_out) override {
    if (ran_out) {
      stalled_ = true;
    } else if (stalled_ || chances_ > 0) {
      ShowLife();
    }
    tasks_ += 1;
    bytes_ += static_cast<int64_t>(payload_bytes);
    if (awaited_ && awaited_.exchange(false)) on_refund_();
  }

 private:
  std::atomic<int64_t> tasks_;
  std::atomic<int64_t> bytes_;
  std::atomic<bool> stalled_ = false;
  std::atomic<int> chances_ = 0;
  std::atomic<bool> awaited_ = false;
  const std::function<void()> on_refund_;
};

}  // namespace rung::service
