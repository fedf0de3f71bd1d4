#pragma once

#include "core/base/time.h"

namespace rung::service {

// The engine's source of time. Thread-safe.
class Clock {
 public:
  virtual ~Clock() = default;

  virtual Now now() const = 0;
  // Asks for a call to Engine::Tick once either deadline is reached. Replaces the last such wish.
  virtual void SetAlarm(const Deadlines& deadlines) = 0;
};

}  // namespace rung::service
