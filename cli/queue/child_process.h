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
  struct End {
    bool signalled = false;
    int number = 0;  // The signal, or else the exit status.

    bool succeeded() const { return !signalled && number == 0; }
    // By SIGINT or SIGTERM, or with the status by which a shell reports that.
    bool by_stop_signal() const;
    // Such as "exited with status 3".
    std::string Text() const;
  };

  // `variables` are "NAME=value", added to the environment. Throws a Failure if it cannot start.
  ChildProcess(const std::vector<std::string>& words, std::vector<std::string> variables,
               std::string_view input);
  // Terminates it if it is still running, and waits.
  ~ChildProcess();

  // Sends its process group SIGTERM and, if it has not ended soon after, SIGKILL. Thread-safe.
  void Terminate();
  End Wait() const { return end_.get(); }

 private:
  // Returns whether it has ended.
  bool WaitFor(std::chrono::microseconds span) const;

  pid_t pid_ = 0;
  std::shared_future<End> end_;
  std::once_flag terminated_;
  std::future<void> killer_;
};

}  // namespace rung::cli
