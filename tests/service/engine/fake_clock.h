#pragma once

#include <mutex>

#include "service/engine/time/clock.h"
#include "tests/core/keyspace_fixture.h"

namespace rung::service {

// Stands still until the test moves it. The test calls Engine::Tick when the alarm is ringing.
class FakeClock final : public Clock {
 public:
  Now now() const override {
    const std::lock_guard lock(mutex_);
    return now_;
  }
  void SetAlarm(const Deadlines& deadlines) override {
    const std::lock_guard lock(mutex_);
    alarm_ = deadlines;
  }

  void Advance(Duration span) {
    const std::lock_guard lock(mutex_);
    now_ = {now_.wall + span, now_.steady + span};
  }
  void StepWall(Duration by) {
    const std::lock_guard lock(mutex_);
    now_.wall += by;
  }
  Deadlines alarm() const {
    const std::lock_guard lock(mutex_);
    return alarm_;
  }
  bool ringing() const { return alarm().ReachedBy(now()); }

 private:
  mutable std::mutex mutex_;
  Now now_ = kTestStart;
  Deadlines alarm_;
};

}  // namespace rung::service
