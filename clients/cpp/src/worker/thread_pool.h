#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <stop_token>
#include <thread>
#include <utility>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "storage/mutex.h"

namespace rung::client_internal {

// The threads of a worker's handlers, started as they are needed. Destroying it waits for them.
class ThreadPool {
 public:
  using Task = absl::AnyInvocable<void()>;

  // `at_once` is how many tasks must be able to run together, this one included.
  void Run(Task task, size_t at_once) {
    if (threads_.size() < at_once) {
      threads_.emplace_back([this](const std::stop_token& stop) {
        while (Task next = Take(stop)) next();
      });
    }
    const MutexLock lock(mutex_);
    tasks_.push_back(std::move(task));
    added_.notify_one();
  }

 private:
  Task Take(const std::stop_token& stop) {
    MutexLock lock(mutex_);
    const auto has_task = [this] {
      mutex_.AssumeHeld();
      return !tasks_.empty();
    };
    if (!added_.wait<std::unique_lock<std::mutex>>(lock, stop, has_task)) return nullptr;
    Task task = std::move(tasks_.front());
    tasks_.pop_front();
    return task;
  }

  Mutex mutex_;
  std::condition_variable_any added_;
  std::deque<Task> tasks_ ABSL_GUARDED_BY(mutex_);
  std::vector<std::jthread> threads_;  // Last, so that they end first.
};

}  // namespace rung::client_internal
