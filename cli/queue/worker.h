#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "cli/queue/common.h"

namespace rung::cli {

// Takes tasks and sees each through to its ack or nack, across restarts of the server. Any number
// of threads may share one, each running one task at a time.
class Worker {
 public:
  // With no `command`, a task is printed.
  Worker(const Connection& server, const Output& output, v1::PopDueRequest request,
         std::vector<std::string> command);

  // Waits for a task and runs it, or returns false after Drain.
  bool RunOne();
  // Takes no more tasks.
  void Drain() { draining_.request_stop(); }
  // Also terminates the commands that are running, and stops waiting for the server.
  void Abort();

 private:
  std::optional<v1::Delivery> Take();
  // Returns what went wrong, or nothing.
  std::string RunCommand(const v1::Delivery& delivery);
  // Returns false if the task is no longer this worker's.
  bool KeepLease(const v1::Delivery& delivery);
  void Report(const v1::Delivery& delivery, const std::string& problem);

  // Returns whether the call reached the server.
  bool Attempt(const std::function<void()>& call);
  void Persist(const std::stop_source& until, const std::function<void()>& call);

  const Connection& server_;
  const Output& output_;
  v1::PopDueRequest request_;
  const std::vector<std::string> command_;
  std::stop_source draining_;
  std::stop_source aborting_;
  std::atomic<bool> connected_ = true;
  std::mutex printing_;
};

}  // namespace rung::cli
