#include "service/engine/time/system_clock.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

namespace rung::service {
namespace {

int Opened(int descriptor) {
  if (descriptor < 0) throw std::system_error(errno, std::generic_category(), "creating a timer");
  return descriptor;
}

template <typename TimePoint>
void SetTimer(int timer, TimePoint time) {
  itimerspec setting{};  // Zero disarms the timer.
  if (time != TimePoint::max()) {
    const int64_t micros = std::max<int64_t>(1, time.time_since_epoch().count());
    setting.it_value = {micros / 1'000'000, micros % 1'000'000 * 1000};
  }
  timerfd_settime(timer, TFD_TIMER_ABSTIME, &setting, nullptr);
}

}  // namespace

SystemClock::SystemClock()
    : wall_timer_(Opened(timerfd_create(CLOCK_REALTIME, TFD_CLOEXEC))),
      steady_timer_(Opened(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC))),
      stop_event_(Opened(eventfd(0, EFD_CLOEXEC))) {}

SystemClock::~SystemClock() {
  for (const int descriptor : {wall_timer_, steady_timer_, stop_event_}) close(descriptor);
}

Now SystemClock::now() const {
  return {std::chrono::floor<Duration>(std::chrono::system_clock::now()),
          std::chrono::floor<Duration>(std::chrono::steady_clock::now())};
}

void SystemClock::SetAlarm(const Deadlines& deadlines) {
  SetTimer(wall_timer_, deadlines.wall);
  SetTimer(steady_timer_, deadlines.steady);
}

// A timer that has rung stays readable until it is set again, which every Tick does.
bool SystemClock::WaitForAlarm() {
  pollfd events[] = {{stop_event_, POLLIN}, {wall_timer_, POLLIN}, {steady_timer_, POLLIN}};
  poll(events, std::size(events), -1);
  return events[0].revents == 0;
}

void SystemClock::Stop() const { eventfd_write(stop_event_, 1); }

}  // namespace rung::service
