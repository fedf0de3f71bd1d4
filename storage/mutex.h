// The standard mutex, with the annotations that let Clang check ABSL_GUARDED_BY. Abseil's own is
// not used, because ThreadSanitizer cannot see into Debian's build of it.
#pragma once

#include <pthread.h>

#include <mutex>

#include "absl/base/thread_annotations.h"
#include "absl/time/clock.h"
#include "core/base/time.h"

namespace rung {

class ABSL_LOCKABLE Mutex {
 public:
  bool TryLockFor(Duration patience) ABSL_EXCLUSIVE_TRYLOCK_FUNCTION(true) {
    const timespec deadline = absl::ToTimespec(absl::Now() + absl::FromChrono(patience));
    return pthread_mutex_timedlock(mutex_.native_handle(), &deadline) == 0;
  }
  void Unlock() ABSL_UNLOCK_FUNCTION() { mutex_.unlock(); }
  // Tells the analysis what it cannot see, such as that a callback runs under the lock.
  void AssumeHeld() const ABSL_ASSERT_EXCLUSIVE_LOCK() {}

 private:
  friend class MutexLock;

  std::mutex mutex_;
};

// A std::unique_lock, so it works with std::condition_variable.
class ABSL_SCOPED_LOCKABLE MutexLock : public std::unique_lock<std::mutex> {
 public:
  explicit MutexLock(Mutex& mutex) ABSL_EXCLUSIVE_LOCK_FUNCTION(mutex)
      : unique_lock(mutex.mutex_) {}
  MutexLock(const MutexLock&) = delete;
  MutexLock& operator=(const MutexLock&) = delete;
  ~MutexLock() ABSL_UNLOCK_FUNCTION() {}

  void Lock() ABSL_EXCLUSIVE_LOCK_FUNCTION() { lock(); }
  void Unlock() ABSL_UNLOCK_FUNCTION() { unlock(); }
};

}  // namespace rung
