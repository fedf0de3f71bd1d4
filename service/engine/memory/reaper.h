#pragma once

#include <condition_variable>
#include <iterator>
#include <thread>
#include <utility>

#include "core/keyspace/keyspace.h"
#include "storage/mutex.h"

namespace rung::service {

// Frees large values on a thread of its own, so that deleting one holds up no request.
class Reaper {
 public:
  void Free(Garbage garbage) {
    if (garbage.empty()) return;
    const MutexLock lock(mutex_);
    std::move(garbage.begin(), garbage.end(), std::back_inserter(pile_));
    piled_.notify_one();
  }

 private:
  Garbage Take(const std::stop_token& stop) {
    MutexLock lock(mutex_);
    piled_.wait(lock, stop, [&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) { return !pile_.empty(); });
    return std::exchange(pile_, {});
  }

  Mutex mutex_;
  std::condition_variable_any piled_;
  Garbage pile_ ABSL_GUARDED_BY(mutex_);
  std::jthread thread_{[this](const std::stop_token& stop) {
    while (!stop.stop_requested()) Take(stop);
  }};
};

}  // namespace rung::service
