#include <semaphore.h>

#include <atomic>
#include <csignal>
#include <future>
#include <limits>

#include "absl/cleanup/cleanup.h"
#include "cli/queue/commands.h"
#include "cli/queue/worker.h"

namespace rung::cli {
namespace {

// The main thread sleeps on this. A signal handler may post it, as may a thread that ends.
sem_t work_events;
std::atomic<int> stop_signals = 0;

void CountStopSignals() {
  sem_init(&work_events, 0, 0);
  for (const int signal : {SIGINT, SIGTERM}) {
    std::signal(signal, [](int) {
      ++stop_signals;
      sem_post(&work_events);
    });
  }
}

struct WorkCommand {
  std::string queue;
  std::vector<std::string> program;
  v1::StreamDueRequest request;
  int32_t concurrency = 1;
  int32_t count = 0;

  void Declare(CLI::App& command) {
    constexpr int kAny = CLI::detail::expected_max_vector_size;
    AddName(command, "QUEUE", queue, "The queue");
    AddParsed(command, "COMMAND", "TEXT",
              "After --, a program to run for each task, with the payload on its standard input. "
              "With none, tasks are printed",
              [this](const std::string& word) { program.push_back(word); })
        ->expected(kAny, kAny)
        ->take_all();
    AddCount(command, "--concurrency", concurrency, "How many tasks to run at once")
        ->check(CLI::Range(1, 1000).description(""));
    AddCount(command, "--count", count, "Exit after this many tasks");
    AddDurationField(command, "--lease", request, &v1::StreamDueRequest::mutable_lease,
                     "How soon a task returns if this worker dies; the default is the queue's");
  }

  void Run(const Connection& server, const Output& output) {
    request.add_queues(queue);
    Worker worker(server, output, request, program,
                  count == 0 ? std::numeric_limits<int64_t>::max() : count);
    std::atomic<int> running = concurrency;
    CountStopSignals();
    // A closed pipe must not end the process while it holds tasks. Commands would inherit SIG_IGN.
    std::signal(SIGPIPE, [](int) {});
    output.Remark("Waiting for tasks on " + queue + "; Ctrl-C stops");

    const auto run_tasks = [&] {
      const absl::Cleanup announce = [&] {
        if (std::uncaught_exceptions() > 0) worker.Drain();
        --running;
        sem_post(&work_events);
      };
      worker.Run();
    };
    std::vector<std::future<void>> threads(concurrency);
    for (std::future<void>& thread : threads) thread = std::async(std::launch::async, run_tasks);

    while (running > 0) {
      sem_wait(&work_events);
      if (stop_signals >= 1) worker.Drain();
      if (stop_signals >= 2) worker.Abort();
    }
    for (std::future<void>& thread : threads) thread.get();
  }
};

}  // namespace

void AddWorkCommand(Commands& commands) {
  commands.Add<WorkCommand>("work", "Print each task as it falls due, or run a program for it");
}

}  // namespace rung::cli
