#pragma once

#include <thread>

#include "service/engine/engine.h"
#include "service/engine/time/system_clock.h"

namespace rung::service {

// The one thread that runs timers. It sleeps until the earliest of them, and never polls.
class Scheduler {
 public:
  Scheduler(SystemClock& clock, Engine& engine)
      : clock_(clock), thread_([&clock, &engine] {
          while (clock.WaitForAlarm()) engine.Tick();
        }) {}
  ~Scheduler() { clock_.Stop(); }

 private:
  SystemClock& clock_;
  std::jthread thread_;
};

}  // namespace rung::service
