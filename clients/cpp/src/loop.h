// A client's one thread. Its batchers, calls and workers keep their state there, and so need no
// locks: other threads only post tasks to it.
#pragma once

#include <grpcpp/alarm.h>
#include <grpcpp/completion_queue.h>

#include <chrono>
#include <map>
#include <optional>
#include <thread>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "storage/mutex.h"

namespace rung::client_internal {

using Clock = std::chrono::steady_clock;

// Saturates, so that milliseconds::max() serves as "never".
Clock::time_point FromNow(std::chrono::milliseconds span);

class Timer;

class Loop {
 public:
  using Task = absl::AnyInvocable<void()>;
  using OnEvent = absl::AnyInvocable<void(bool ok)>;

  Loop();
  ~Loop() { Stop(); }

  // From any thread. Tasks run in order; after Stop, they are dropped.
  void Post(Task task);
  // Runs the posted tasks, which must cancel every gRPC call, and waits for the thread to end.
  void Stop();
  bool OnThread() const;

  // The rest is for the loop's own thread.

  // Runs the task once those that are posted for this turn of the loop have run.
  void Defer(Task task) { deferred_.push_back(std::move(task)); }
  grpc::CompletionQueue* queue() { return &queue_; }
  // A tag for one operation on the queue.
  static void* Tag(OnEvent on_event) { return new OnEvent(std::move(on_event)); }

 private:
  friend class Timer;
  using Timers = std::multimap<Clock::time_point, Timer*>;

  void Run();
  // Returns false once the loop has stopped and has nothing left to run.
  bool RunTasks();
  void RunTimers();
  gpr_timespec TimeToWait() const;
  void Dispatch(void* tag, bool ok);

  grpc::CompletionQueue queue_;
  grpc::Alarm alarm_;  // Wakes the thread for a task from another.
  Timers timers_;
  std::vector<Task> deferred_;
  bool posted_here_ = false;  // By this thread, which then needs no alarm.

  Mutex mutex_;
  std::vector<Task> posted_ ABSL_GUARDED_BY(mutex_);
  bool alarm_set_ ABSL_GUARDED_BY(mutex_) = false;
  bool stopped_ ABSL_GUARDED_BY(mutex_) = false;

  std::thread thread_;
};

// Runs one task at a set time. While it is set, only the loop's thread may touch or destroy it.
class Timer {
 public:
  explicit Timer(Loop& loop) : loop_(loop) {}
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;
  ~Timer() { Cancel(); }

  // Replaces what was set. The task may destroy the timer.
  void Set(Clock::time_point time, Loop::Task task);
  void Cancel();
  bool is_set() const { return entry_.has_value(); }
  Clock::time_point time() const { return entry_ ? (*entry_)->first : Clock::time_point::max(); }

 private:
  friend class Loop;

  Loop& loop_;
  std::optional<Loop::Timers::iterator> entry_;
  Loop::Task task_;
};

}  // namespace rung::client_internal
