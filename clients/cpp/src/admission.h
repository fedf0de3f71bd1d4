#pragma once

#include <condition_variable>
#include <cstddef>
#include <utility>

#include "absl/status/statusor.h"
#include "storage/mutex.h"

namespace rung::client_internal {

// Counts work that is under way, to bound it and to let Close wait for it. Thread-safe.
class Admission {
 public:
  // One piece of work's place, which is free again when this is destroyed.
  class Ticket {
   public:
    Ticket() = default;
    Ticket(Ticket&& other) noexcept { *this = std::move(other); }
    Ticket& operator=(Ticket&& other) noexcept {
      std::swap(admission_, other.admission_);
      std::swap(bytes_, other.bytes_);
      return *this;
    }
    ~Ticket() {
      if (admission_ != nullptr) admission_->Leave(bytes_);
    }

   private:
    friend class Admission;
    Ticket(Admission* admission, size_t bytes) : admission_(admission), bytes_(bytes) {}

    Admission* admission_ = nullptr;
    size_t bytes_ = 0;
  };

  Admission(size_t max_count, size_t max_bytes) : max_count_(max_count), max_bytes_(max_bytes) {}

  absl::StatusOr<Ticket> Enter(size_t bytes);
  // Admits no more, and waits until every ticket is gone.
  void Close();

 private:
  void Leave(size_t bytes);

  const size_t max_count_;
  const size_t max_bytes_;
  Mutex mutex_;
  std::condition_variable emptied_;
  size_t count_ ABSL_GUARDED_BY(mutex_) = 0;
  size_t bytes_ ABSL_GUARDED_BY(mutex_) = 0;
  bool closed_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace rung::client_internal
