#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "cli/queue/common.h"
#include "cli/queue/task_stream.h"
#include "storage/mutex.h"

namespace rung::cli {

// Takes tasks and sees each through to its ack or nack, across restarts of the server. A task that
// it does not start, or that stopping it cuts short, is released with no attempt spent.
class Worker {
 public:
  // With no `command`, a task is printed. It runs no more than `count` tasks.
  Worker(const Connection& server, const Output& output, v1::StreamDueRequest opening,
         std::vector<std::string> command, int64_t count);

  // Runs one task at a time, until Drain or the count. Any number of threads may call it.
  void Run();
  // Takes no more tasks.
  void Drain() { draining_.request_stop(); }
  // Also terminates the commands that are running, and stops waiting for the server.
  void Abort();

 private:
  struct Outcome {
    enum Kind { kDone, kFailed, kInterrupted } kind = kDone;
    std::string error;
  };

  // Returns whether this thread has another task to take.
  bool RunStream();
  Outcome RunTask(const v1::Delivery& delivery, TaskStream& stream);
  Outcome RunCommand(const v1::Delivery& delivery, TaskStream& stream);
  // Returns nothing if the server did not answer.
  std::optional<v1::AckOutcome> ExtendLease(const v1::Delivery& delivery);
  // Stops the stream, and releases the tasks that it still delivers.
  void StopTaking(TaskStream& stream);
  void Report(const v1::Delivery& delivery, const Outcome& outcome);

  // Returns whether the call reached the server. If not, it first pauses.
  bool Attempt(const std::function<void()>& call);
  void Retry(const std::stop_source& until, const std::function<void()>& call);

  const Connection& server_;
  const Output& output_;
  v1::StreamDueRequest opening_;
  const std::vector<std::string> command_;
  std::atomic<int64_t> tasks_left_;  // That no thread has undertaken to run.
  std::stop_source draining_;
  std::stop_source aborting_;
  std::atomic<bool> connected_ = true;
  Mutex printing_;
};

}  // namespace rung::cli
