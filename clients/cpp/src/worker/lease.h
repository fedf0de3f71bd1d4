#pragma once

#include <memory>
#include <stop_token>
#include <string>

#include "clients/cpp/src/backoff.h"
#include "clients/cpp/src/dispatcher.h"
#include "rung/worker.h"

namespace rung::client_internal {

// One delivery, from its arrival until the server has heard how it ended. On the loop's thread,
// except that the handler reads `job`.
class Lease : public std::enable_shared_from_this<Lease> {
 public:
  // It is not called again once it has had OnEnded.
  class Owner {
   public:
    // The server no longer counts it against the stream's credit, though its handler runs on.
    virtual void OnLost(Lease& lease) = 0;
    virtual void OnEnded(Lease& lease) = 0;
    // Takes the result of each call. Returns whether one that failed should be made again.
    virtual bool OnCallResult(const absl::Status& status) = 0;

   protected:
    ~Owner() = default;
  };

  // Unless it is started first, it releases its task when the first extension would be due: another
  // worker may have room.
  Lease(Dispatcher& dispatcher, Owner& owner, v1::Delivery delivery);

  // Keeps the lease extended from now on. Signals the job if it is lost or, unless `run_past_end`,
  // if it runs out.
  void Start(bool run_past_end);
  void Signal() { stop_.request_stop(); }
  // Only the first report counts.
  void Report(JobResult result);

  const Job& job() const { return job_; }
  bool is_waiting() const { return state_ == State::kWaiting; }

 private:
  enum class State { kWaiting, kRunning, kLost, kReported };

  void OnGranted(Clock::time_point when);
  void Extend();
  void SendReport();
  void OnReportResult(const absl::Status& status);
  void SetReport(JobResult::Report report);

  template <typename Request, typename Done>
  void CallServer(const Request& request, Done done);

  Dispatcher& dispatcher_;
  Owner& owner_;
  std::stop_source stop_;
  const Job job_;
  const std::string token_;
  const Clock::duration length_;
  const Clock::time_point arrival_ = Clock::now();

  State state_ = State::kWaiting;
  bool run_past_end_ = false;
  JobResult::Report report_;
  Backoff backoff_;
  Timer next_call_{dispatcher_.loop()};
  Timer end_{dispatcher_.loop()};
};

}  // namespace rung::client_internal
