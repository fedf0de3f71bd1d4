#pragma once

#include <functional>
#include <thread>
#include <utility>

#include "absl/status/status.h"

namespace rung::service {

// The one thread that waits for the log. It commits, releases replies, and writes checkpoints; in a
// cluster it also follows.
class LogThread {
 public:
  // `keeper` is an Engine or a Node. After `on_failure`, which runs on this thread, the engine is
  // of no more use.
  template <typename Keeper>
  LogThread(Keeper& keeper, std::function<void()> on_failure)
      : close_([&keeper] { keeper.CloseLog(); }),
        thread_([this, &keeper, on_failure = std::move(on_failure)] {
          status_ = keeper.RunLog();
          if (!status_.ok()) on_failure();
        }) {}
  ~LogThread() { Stop().IgnoreError(); }

  // Commits what is left and releases its replies. Returns the failure, if there was one.
  absl::Status Stop() {
    if (thread_.joinable()) {
      close_();
      thread_.join();
    }
    return status_;
  }

 private:
  std::function<void()> close_;
  absl::Status status_;
  std::thread thread_;
};

}  // namespace rung::service
