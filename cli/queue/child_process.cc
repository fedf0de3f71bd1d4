#include "cli/queue/child_process.h"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstring>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_format.h"
#include "cli/text/failure.h"

namespace rung::cli {
namespace {

std::vector<char*> NullTerminated(const std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> WithEnvironment(std::vector<std::string> variables) {
  const std::vector<std::string> own = variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view name(*entry, std::strcspn(*entry, "=") + 1);
    const auto overrides = [&](const std::string& variable) { return variable.starts_with(name); };
    if (std::ranges::none_of(own, overrides)) variables.emplace_back(*entry);
  }
  return variables;
}

// Returns 0 or an errno. The input is a file in memory: unlike a pipe, it needs no one to feed it.
int Spawn(pid_t& pid, char* const* words, char* const* variables, std::string_view input) {
  const int file = memfd_create("payload", MFD_CLOEXEC);
  if (file < 0) return errno;
  posix_spawn_file_actions_t actions;
  posix_spawnattr_t attributes;
  posix_spawn_file_actions_init(&actions);
  posix_spawnattr_init(&attributes);
  const absl::Cleanup release = [&] {
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    close(file);
  };
  errno = ENOSPC;  // For a short write, which sets none.
  if (pwrite(file, input.data(), input.size(), 0) != std::ssize(input)) return errno;
  posix_spawn_file_actions_adddup2(&actions, file, STDIN_FILENO);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  return posix_spawnp(&pid, words[0], &actions, &attributes, words, variables);
}

// Leaves the process unreaped, so that Terminate cannot hit another that took its id.
ChildProcess::End AwaitEnd(pid_t pid) {
  siginfo_t end{};
  while (waitid(P_PID, pid, &end, WEXITED | WNOWAIT) != 0 && errno == EINTR) {
  }
  return {end.si_code != CLD_EXITED, end.si_status};
}

}  // namespace

bool ChildProcess::End::by_stop_signal() const {
  const int signal = signalled ? number : number - 128;
  return signal == SIGINT || signal == SIGTERM;
}

std::string ChildProcess::End::Text() const {
  return absl::StrFormat("%s %d", signalled ? "was killed by signal" : "exited with status",
                         number);
}

ChildProcess::ChildProcess(const std::vector<std::string>& words,
                           std::vector<std::string> variables, std::string_view input) {
  variables = WithEnvironment(std::move(variables));
  const int error =
      Spawn(pid_, NullTerminated(words).data(), NullTerminated(variables).data(), input);
  if (error != 0) {
    throw Failure(absl::StrFormat("cannot run \"%s\": %s", words[0], std::strerror(error)));
  }
  end_ = std::async(std::launch::async, AwaitEnd, pid_);
}

ChildProcess::~ChildProcess() {
  if (!WaitFor({})) Terminate();
  end_.wait();
  if (killer_.valid()) killer_.wait();
  waitpid(pid_, nullptr, 0);
}

bool ChildProcess::WaitFor(std::chrono::microseconds span) const {
  return end_.wait_for(span) == std::future_status::ready;
}

void ChildProcess::Terminate() {
  std::call_once(terminated_, [this] {
    kill(-pid_, SIGTERM);
    killer_ = std::async(std::launch::async, [this] {
      if (!WaitFor(std::chrono::seconds(3))) kill(-pid_, SIGKILL);
    });
  });
}

}  // namespace rung::cli
