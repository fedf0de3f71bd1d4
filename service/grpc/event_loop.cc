#include "service/grpc/event_loop.h"

#include <bit>
#include <utility>

#include "service/engine/commit/burst.h"

namespace rung::service {
namespace {

// One poll may come back empty although other connections have requests ready.
constexpr int kEmptyPollsWhenIdle = 2;

thread_local const EventLoop* current_loop = nullptr;

}  // namespace

EventLoop::EventLoop(std::unique_ptr<grpc::ServerCompletionQueue> queue)
    : queue_(std::move(queue)),
      on_alarm_([this](bool) {
        const MutexLock lock(mutex_);
        local_tasks_.swap(remote_tasks_);
      }),
      thread_([this] { Run(); }) {}

EventLoop::~EventLoop() { AddHolds(-1); }

void EventLoop::Post(std::function<void()> task) {
  if (current_loop == this) return local_tasks_.push_back(std::move(task));
  const MutexLock lock(mutex_);
  if (remote_tasks_.empty()) alarm_.Set(queue(), gpr_inf_past(GPR_CLOCK_MONOTONIC), &on_alarm_);
  remote_tasks_.push_back(std::move(task));
}

// Rounding lets timers that are close together share one wake-up.
EventLoop::Timers::iterator EventLoop::After(Duration delay, std::function<void()> task) {
  const Duration step(std::bit_floor<uint64_t>(delay.count() / 256 | 1));
  const auto time = std::chrono::steady_clock::now() + delay + step;
  return timers_.emplace(time - time.time_since_epoch() % step, std::move(task));
}

gpr_timespec EventLoop::RunTimers() {
  while (!timers_.empty()) {
    const auto wait = timers_.begin()->first - std::chrono::steady_clock::now();
    if (wait.count() > 0) return gpr_time_from_nanos(wait.count(), GPR_TIMESPAN);
    timers_.extract(timers_.begin()).mapped()();
    RunLocalTasks();
  }
  return gpr_inf_future(GPR_CLOCK_MONOTONIC);
}

void EventLoop::RunLocalTasks() {
  for (; !local_tasks_.empty(); running_tasks_.clear()) {
    running_tasks_.swap(local_tasks_);
    for (const auto& task : running_tasks_) task();
  }
}

void EventLoop::Run() {
  current_loop = this;
  Burst burst;
  int empty_polls = 0;
  while (true) {
    void* tag = nullptr;
    bool ok = false;
    const gpr_timespec next_timer = RunTimers();
    const auto next = queue_->AsyncNext(
        &tag, &ok, burst.GoesOn() ? gpr_inf_past(GPR_CLOCK_MONOTONIC) : next_timer);
    if (next == grpc::CompletionQueue::SHUTDOWN) return;
    if (next == grpc::CompletionQueue::TIMEOUT) {
      if (++empty_polls >= kEmptyPollsWhenIdle) burst.End();
      continue;
    }
    empty_polls = 0;
    // A copy, because an event may end the call that holds it.
    const Event event = *static_cast<Event*>(tag);
    event(ok);
    RunLocalTasks();
  }
}

void EventLoop::AddHolds(int change) {
  const MutexLock lock(mutex_);
  holds_ += change;
  if (holds_ == 0) queue_->Shutdown();
}

}  // namespace rung::service
