#pragma once

#include "service/engine/time/clock.h"

namespace rung::service {

// The real clocks, with a kernel timer on each. Moving an alarm wakes no thread, and the wall alarm
// follows the wall clock when that is stepped.
class SystemClock final : public Clock {
 public:
  SystemClock();
  SystemClock(const SystemClock&) = delete;
  SystemClock& operator=(const SystemClock&) = delete;
  ~SystemClock() override;

  Now now() const override;
  void SetAlarm(const Deadlines& deadlines) override;

  // Sleeps until the alarm rings and returns true, or until Stop and returns false.
  bool WaitForAlarm();
  void Stop() const;

 private:
  int wall_timer_;
  int steady_timer_;
  int stop_event_;
};

}  // namespace rung::service
