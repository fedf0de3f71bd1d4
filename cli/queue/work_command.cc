#include <google/protobuf/util/time_util.h>
#include <semaphore.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <map>
#include <optional>
#include <stop_token>
#include <thread>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "cli/frame/command.h"
#include "cli/queue/child_process.h"
#include "cli/queue/commands.h"
#include "cli/text/unicode.h"
#include "core/base/json.h"
#include "rung/worker.h"
#include "storage/mutex.h"

namespace rung::cli {
namespace {

// A signal handler may do little more than post a semaphore.
sem_t signal_came;
std::atomic<int> stop_signals = 0;

// The first SIGINT or SIGTERM lets running commands finish, and the second stops them.
std::jthread StopOnSignals(Worker& worker) {
  sem_init(&signal_came, 0, 0);
  for (const int signal : {SIGINT, SIGTERM}) {
    std::signal(signal, [](int) {
      ++stop_signals;
      sem_post(&signal_came);
    });
  }
  // A closed pipe must not end the process while it holds tasks. Commands would inherit SIG_IGN.
  std::signal(SIGPIPE, [](int) {});
  return std::jthread([&worker](const std::stop_token& done) {
    const std::stop_callback wake(done, [] { sem_post(&signal_came); });
    while (!done.stop_requested()) {
      sem_wait(&signal_came);
      if (stop_signals == 1) worker.Stop(std::chrono::milliseconds::max());
      if (stop_signals >= 2) worker.Stop(std::chrono::milliseconds::zero());
    }
  });
}

// The headers are one variable, so that a producer cannot set any other, such as PATH.
std::vector<std::string> VariablesFor(const Job& job) {
  const v1::Task& task = job.task;
  const std::map<std::string, std::string> headers(task.headers().begin(), task.headers().end());
  const std::string members =
      absl::StrJoin(headers, ", ", [](std::string* out, const auto& header) {
        *out += JsonString(header.first) + ": " + JsonString(header.second);
      });
  std::vector<std::string> variables{
      "RUNG_TASK_QUEUE=" + task.queue(), "RUNG_TASK_ID=" + task.id(),
      "RUNG_TASK_GROUP=" + task.group(), "RUNG_TASK_ATTEMPT=" + std::to_string(task.attempts()),
      "RUNG_TASK_TOKEN=" + job.token,    "RUNG_TASK_HEADERS={" + members + "}"};
  if (const auto trace = headers.find("traceparent"); trace != headers.end()) {
    variables.push_back("TRACEPARENT=" + trace->second);
  }
  return variables;
}

JobResult RunProgramFor(const Job& job, const std::vector<std::string>& program) {
  const v1::Task& task = job.task;
  ChildProcess child(program, VariablesFor(job), task.payload());
  const std::stop_callback terminate(job.stop, [&] {
    child.Terminate();
    if (stop_signals >= 2) return;
    Output::Warn(absl::StrFormat("stopping task %s: it was cancelled, or is with another worker",
                                 task.id()));
  });
  const ChildProcess::End end = child.Wait();
  if (end.succeeded()) return JobResult::Finish();
  const std::string error = "the command " + end.Text();
  // A service manager may signal the command along with this process.
  if (job.stop.stop_requested() || (stop_signals > 0 && end.by_stop_signal())) {
    return JobResult::Release(error);
  }
  Output::Warn(
      absl::StrFormat("task %s failed on attempt %d: %s", task.id(), task.attempts(), error));
  return absl::UnknownError(error);
}

struct WorkCommand {
  std::string queue;
  std::vector<std::string> program;
  std::optional<google::protobuf::Duration> lease;
  int32_t count = 0;
  WorkerOptions options{
      .run_past_lease = true,                 // A server that is down gives the task to no one.
      .wind_down = std::chrono::seconds(10),  // A command is killed well before that.
  };

  void Declare(CLI::App& command) {
    constexpr int kAny = CLI::detail::expected_max_vector_size;
    AddName(command, "QUEUE", queue, "The queue");
    AddParsed(command, "COMMAND", "TEXT",
              "After --, a program to run for each task, with the payload on its standard input. "
              "With none, tasks are printed",
              [this](const std::string& word) { program.push_back(word); })
        ->expected(kAny, kAny)
        ->take_all();
    AddCount(command, "--concurrency", options.concurrency, "How many tasks to run at once")
        ->check(CLI::Range(1, 1000).description(""));
    AddCount(command, "--count", count, "Exit after this many tasks");
    AddText(command, "--name", options.name, "For the records of its tasks (default: HOST:PID)");
    AddDuration(command, "--lease", lease,
                "How soon a task returns if this worker dies; the default is the queue's");
  }

  void Run(const Connection& server, const Output& output) {
    options.queues = {queue};
    if (count > 0) options.max_tasks = count;
    if (lease) {
      options.lease = std::chrono::milliseconds(
          google::protobuf::util::TimeUtil::DurationToMilliseconds(*lease));
    }
    options.on_retry = [&](const absl::Status& status) {
      Output::Warn((absl::IsUnavailable(status) ? server.Explain(status).what()
                                                : std::string(status.message())) +
                   " Trying again.");
    };

    Mutex mutex;
    std::optional<Failure> own_failure;
    Worker worker(server.client(), options, [&](const Job& job) {
      try {
        if (!program.empty()) return RunProgramFor(job, program);
        const MutexLock lock(mutex);
        output.Show(job.task, job.task.id() + "  " + job.task.payload());
        return JobResult::Finish();
      } catch (const Failure& failure) {  // The fault is this worker's, not the task's.
        worker.Stop(std::chrono::milliseconds::max());
        const MutexLock lock(mutex);
        own_failure = failure;
        return JobResult::Release(Printable(failure.what()));
      }
    });
    const std::jthread signals = StopOnSignals(worker);
    output.Remark("Waiting for tasks on " + queue + "; Ctrl-C stops");
    server.Check(worker.Run());
    const MutexLock lock(mutex);
    if (own_failure) throw Failure(*own_failure);
  }
};

}  // namespace

void AddWorkCommand(Commands& commands) {
  commands.Add<WorkCommand>("work", "Print each task as it falls due, or run a program for it");
}

}  // namespace rung::cli
