#include "service/engine/engine.h"

#include <chrono>
#include <utility>

namespace rung::service {
namespace {

// A tick holds the lock this long at most, and then leaves it free for long enough that a thread
// asleep on it can wake and take it.
constexpr Duration kTickLength = std::chrono::microseconds(500);
constexpr Duration kTickRest = std::chrono::microseconds(100);

}  // namespace

template <typename Work>
void Engine::Locked(Work work) {
  std::unique_lock lock(mutex_);
  keyspace_.set_now(clock_.now());
  work();
  // An alarm that is too early costs one idle tick, which is cheaper than moving it every time.
  if (const Deadlines alarm = Earliest(alarm_, dispatcher_.NextDeadlines()); alarm != alarm_) {
    clock_.SetAlarm(alarm_ = alarm);
  }
  Completions completions = dispatcher_.TakeCompletions();
  Garbage garbage = keyspace_.TakeGarbage();
  lock.unlock();

  reaper_.Free(std::move(garbage));
  for (auto& [request, status] : completions) request->Done(std::move(status));
}

void Engine::Submit(Request& request) {
  Locked([&] { dispatcher_.Start(request); });
}

void Engine::Cancel(Request& request) {
  Locked([&] { dispatcher_.Cancel(request); });
}

void Engine::Drain() {
  Locked([&] { dispatcher_.Drain(); });
}

void Engine::Tick() {
  Locked([&] {
    const SteadyTime end = keyspace_.now().steady + kTickLength;
    bool busy = dispatcher_.RunDue();
    while (busy && clock_.now().steady < end) busy = dispatcher_.RunDue();
    alarm_ = dispatcher_.NextDeadlines();
    const bool behind = alarm_.ReachedBy(keyspace_.now());
    clock_.SetAlarm(behind ? Deadlines{.steady = clock_.now().steady + kTickRest} : alarm_);
  });
}

void Engine::Inspect(absl::FunctionRef<void(Keyspace&)> look) {
  Locked([&] { dispatcher_.Inspect(look); });
}

size_t Engine::waiting() {
  const std::lock_guard lock(mutex_);
  return dispatcher_.waiting();
}

}  // namespace rung::service
