#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <future>
#include <memory>
#include <optional>
#include <unordered_map>
#include <unordered_set>

#include "clients/cpp/src/dispatcher.h"
#include "clients/cpp/src/worker/intake.h"
#include "clients/cpp/src/worker/lease.h"
#include "clients/cpp/src/worker/thread_pool.h"
#include "rung/worker.h"

namespace rung::client_internal {

// What is behind a Worker: it matches deliveries with free handlers, and sees a stop through.
// The public methods are for the application's threads, and the private ones for the loop's.
class Supervisor final : private Intake::Owner,
                         private Lease::Owner,
                         public std::enable_shared_from_this<Supervisor> {
 public:
  Supervisor(Dispatcher& dispatcher, WorkerOptions options, Worker::Handler handler);

  absl::Status Run();
  void Stop(std::chrono::milliseconds grace);
  // Waits for the handlers, and drops what they captured: this object may outlive its Worker.
  void JoinHandlers() {
    pool_.reset();
    handler_ = nullptr;
  }

 private:
  void OnDeliveries(v1::StreamDueResponse message) override;
  void OnStreamEnd(const absl::Status& status) override;
  void OnLost(Lease& lease) override;
  void OnEnded(Lease& lease) override;
  bool OnCallResult(const absl::Status& status) override;

  // Does whatever the state now allows, once the event at hand has been dealt with.
  void AdvanceSoon();
  void Advance();
  void StartHandler(const std::shared_ptr<Lease>& lease);
  void OnHandlerReturned(Lease& lease, JobResult result);

  void StopBy(Clock::time_point deadline);
  void OnStopDeadline();

  Dispatcher& dispatcher_;
  const WorkerOptions options_;
  Worker::Handler handler_;
  std::atomic<bool> ran_ = false;
  std::promise<absl::Status> result_;
  std::optional<ThreadPool> pool_{std::in_place};

  Intake intake_;
  std::unordered_map<Lease*, std::shared_ptr<Lease>> leases_;  // That have not ended.
  std::deque<std::shared_ptr<Lease>> waiting_;
  std::unordered_set<Lease*> running_;
  // Running, but not counted against the current stream's credit: lost, or from an earlier stream.
  std::unordered_set<Lease*> off_stream_;
  int64_t started_ = 0;

  enum class Phase { kNew, kWorking, kStopping, kPastDeadline, kDone } phase_ = Phase::kNew;
  bool stopped_before_run_ = false;
  bool advance_is_deferred_ = false;
  bool retrying_ = false;  // `on_retry` has been told, and nothing has succeeded since.
  absl::Status failure_;
  Timer stop_timer_{dispatcher_.loop()};
};

}  // namespace rung::client_internal
