#pragma once

#include <sys/types.h>

#include <chrono>
#include <future>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

namespace rung::cli {

// A program that is started directly, with no shell, and shares this one's output. It has a process
// group of its own, so Ctrl-C does not reach it.
class ChildProcess {
 public:
  // `variables` are "NAME=value", added to the environment. Throws a Failure if it cannot start.
  ChildProcess(const std::vector<std::string>& words, std::vector<std::string> variables,
               std::string_view input);
  // Terminates it if it is still running, and waits.
  ~ChildProcess();

  // Returns whether it has ended.
  bool WaitFor(std::chrono::microseconds span) const;
  // Sends its process group SIGTERM and, if it has not ended soon after, SIGKILL. Thread-safe.
  void Terminate();
  // Waits for its end. Empty for success, or else such as "exited with status 3".
  std::string Problem() const;

 private:
  pid_t pid_ = 0;
  std::shared_future<std::string> problem_;
  std::once_flag terminated_;
  std::future<void> killer_;
};

}  // namespace rung::cli
