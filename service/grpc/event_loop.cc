#include "service/grpc/event_loop.h"

#include <chrono>
#include <optional>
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
    while (RunDueTimer()) RunLocalTasks();
    const std::optional<std::chrono::nanoseconds> wait = TimeToNextTimer();
    const gpr_timespec next_timer = wait ? gpr_time_from_nanos(wait->count(), GPR_TIMESPAN)
                                         : gpr_inf_future(GPR_CLOCK_MONOTONIC);
    const auto next = queue_->AsyncNext(
        &tag, &ok, burst.GoesOn() ? gpr_inf_past(GPR_CLOCK_MONOTONIC) : next_timer);
    if (next == grpc::CompletionQueue::SHUTDOWN) return;
    if (next == grpc::CompletionQueue::TIMEOUT) {
      if (++empty_polls >= kEmptyPollsWhenIdle) burst.End();
      continue;
    }
    empty_polls = 0;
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
