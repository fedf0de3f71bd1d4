// Runs a handler for each task that falls due:
//
//   rung::Worker worker(client, {.queues = {"mail"}, .concurrency = 10}, [](const rung::Job& job) {
//     return Send(job.task.payload());  // An absl::Status.
//   });
//   absl::Status end = worker.Run();
//
// The worker extends leases, and reconnects and retries its reports for as long as it runs.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "absl/status/status.h"
#include "rung/client.h"

namespace rung {

namespace client_internal {
class Lease;
class Supervisor;
}  // namespace client_internal

// One delivery of a task.
struct Job {
  v1::Task task;
  std::string token;  // For another process that is to report on the task.
  // Requested when the task is cancelled, its lease is lost or runs out, or the worker's time to
  // stop is up. A std::stop_callback on it runs on the client's thread, and must not block.
  std::stop_token stop;
};

// What a handler returns. An exception counts as a failure, with its text.
class JobResult {
 public:
  // OK acks the task. An error spends an attempt, and the task is retried after its backoff. Once
  // the job's `stop` is requested, either releases the task instead: the work may be unfinished.
  JobResult(const absl::Status& status);  // NOLINT(google-explicit-constructor)

  // Acks the task, even if the job's `stop` was requested.
  static JobResult Finish();
  // Acks the task, adds the scores and schedules the tasks, all or none. A refusal is a failure.
  static JobResult Finish(v1::CompleteRequest outcome);
  // Runs the task again after the delay, with no attempt spent.
  static JobResult Snooze(std::chrono::milliseconds delay);
  // Puts the task back in its place in line, with no attempt spent.
  static JobResult Release(std::string_view error = {});
  // Moves the task to the dead letters.
  static JobResult GiveUp(std::string_view error);

 private:
  friend class client_internal::Lease;
  // Without its token.
  using Report = std::variant<v1::AckRequest, v1::NackRequest, v1::CompleteRequest>;

  explicit JobResult(Report report) : report_(std::move(report)) {}

  Report report_;
  bool from_status_ = false;
};

struct WorkerOptions {
  // They take turns.
  std::vector<std::string> queues;
  // The most handlers that run at once, each on a thread of its own. From 1 to 1,000.
  int concurrency = 1;
  // How soon a task returns to its queue if this process dies. The default is the queue's.
  std::optional<std::chrono::milliseconds> lease;
  // For the records of its tasks. The default is HOST:PID.
  std::string name;
  // The worker stops by itself once it has started this many.
  int64_t max_tasks = std::numeric_limits<int64_t>::max();
  // Lets a handler go on when its lease runs out because no server can be reached. If it is only
  // this process that is cut off, another worker may then be running the same task.
  bool run_past_lease = false;
  // How long a handler has to return once Stop has signalled it. Its task is then released anyway.
  std::chrono::milliseconds wind_down = std::chrono::seconds(1);
  // Called on the client's thread with the first of each run of errors that the worker retries.
  std::function<void(const absl::Status&)> on_retry;
};

class Worker {
 public:
  using Handler = std::function<JobResult(const Job&)>;

  static constexpr std::chrono::seconds kDefaultGrace{30};

  // The client must outlive the worker.
  Worker(const Client& client, WorkerOptions options, Handler handler);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  // Run must have returned. Waits for any handler that outlasted its `wind_down`.
  ~Worker();

  // Works until the worker has stopped. An error that retrying cannot cure, such as a bad token or
  // a key of another type, stops it too, and is returned. It can be called once.
  absl::Status Run();

  // Takes no more tasks, and releases those that have not started. Handlers that still run after
  // `grace` are signalled, and their tasks released with no attempt spent. Returns at once, and may
  // be called from any thread or handler, and again with less grace.
  void Stop(std::chrono::milliseconds grace = kDefaultGrace);

 private:
  const std::shared_ptr<client_internal::Supervisor> supervisor_;
};

}  // namespace rung
