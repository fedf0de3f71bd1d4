#include "clients/cpp/src/loop.h"

#include <pthread.h>

#include <algorithm>
#include <cassert>
#include <memory>
#include <utility>

namespace rung::client_internal {
namespace {

thread_local const Loop* this_threads_loop = nullptr;

}  // namespace

Clock::time_point FromNow(std::chrono::milliseconds span) {
  constexpr std::chrono::milliseconds kLongest = std::chrono::years(50);
  return Clock::now() + std::clamp(span, -kLongest, kLongest);
}

Loop::Loop() : thread_([this] { Run(); }) {}

bool Loop::OnThread() const { return this_threads_loop == this; }

void Loop::Post(Task task) {
  MutexLock lock(mutex_);
  if (stopped_) return;
  posted_.push_back(std::move(task));
  if (OnThread()) {
    posted_here_ = true;
  } else if (!std::exchange(alarm_set_, true)) {
    lock.Unlock();  // Or the thread would wake only to wait for the lock.
    alarm_.Set(&queue_, gpr_time_0(GPR_CLOCK_MONOTONIC), &alarm_);
  }
}

void Loop::Stop() {
  assert(!OnThread());
  if (!thread_.joinable()) return;
  Post([this] {
    const MutexLock lock(mutex_);
    stopped_ = true;
    posted_here_ = true;
  });
  thread_.join();
}

void Loop::Run() {
  this_threads_loop = this;
  pthread_setname_np(pthread_self(), "rung-client");
  void* tag = nullptr;
  bool ok = false;
  while (RunTasks()) {
    if (queue_.AsyncNext(&tag, &ok, TimeToWait()) == grpc::CompletionQueue::GOT_EVENT) {
      Dispatch(tag, ok);
    }
    RunTimers();
  }
  queue_.Shutdown();
  while (queue_.Next(&tag, &ok)) Dispatch(tag, ok);
}

bool Loop::RunTasks() {
  std::vector<Task> tasks;
  {
    const MutexLock lock(mutex_);
    if (stopped_ && !alarm_set_ && posted_.empty()) return false;
    tasks.swap(posted_);
  }
  posted_here_ = false;
  for (Task& task : tasks) task();
  for (Task& task : std::exchange(deferred_, {})) task();
  return true;
}

void Loop::RunTimers() {
  if (timers_.empty()) return;
  for (const auto now = Clock::now(); !timers_.empty() && timers_.begin()->first <= now;) {
    Timer& timer = *timers_.begin()->second;
    Task task = std::move(timer.task_);
    timer.Cancel();
    task();
  }
}

gpr_timespec Loop::TimeToWait() const {
  if (posted_here_ || !deferred_.empty()) return gpr_time_0(GPR_CLOCK_MONOTONIC);
  if (timers_.empty()) return gpr_inf_future(GPR_CLOCK_MONOTONIC);
  const std::chrono::nanoseconds wait = timers_.begin()->first - Clock::now();
  return gpr_time_from_nanos(std::max<int64_t>(wait.count(), 0), GPR_TIMESPAN);
}

void Loop::Dispatch(void* tag, bool ok) {
  if (tag != &alarm_) return (*std::unique_ptr<OnEvent>(static_cast<OnEvent*>(tag)))(ok);
  const MutexLock lock(mutex_);
  alarm_set_ = false;
}

void Timer::Set(Clock::time_point time, Loop::Task task) {
  assert(loop_.OnThread());
  Cancel();
  entry_ = loop_.timers_.emplace(time, this);
  task_ = std::move(task);
}

void Timer::Cancel() {
  if (!entry_) return;
  assert(loop_.OnThread());
  loop_.timers_.erase(*std::exchange(entry_, std::nullopt));
  task_ = nullptr;
}

}  // namespace rung::client_internal
