#pragma once

#include <functional>
#include <thread>
#include <utility>

#include "absl/status/status.h"
#include "service/engine/engine.h"

namespace rung::service {

// The one thread that waits for the disk. It commits, releases replies, and writes checkpoints.
class LogThread {
 public:
  // After `on_failure`, which runs on this thread, the engine is of no more use.
  LogThread(Engine& engine, std::function<void()> on_failure)
      : engine_(engine), thread_([this, on_failure = std::move(on_failure)] {
          status_ = engine_.RunLog();
          if (!status_.ok()) on_failure();
        }) {}
  ~LogThread() { Stop().IgnoreError(); }

  // Commits what is left and releases its replies. Returns the failure, if there was one.
  absl::Status Stop() {
    engine_.CloseLog();
    if (thread_.joinable()) thread_.join();
    return status_;
  }

 private:
  Engine& engine_;
  absl::Status status_;
  std::thread thread_;
};

}  // namespace rung::service
