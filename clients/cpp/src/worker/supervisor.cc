#include "clients/cpp/src/worker/supervisor.h"

#include <google/protobuf/util/time_util.h>
#include <unistd.h>

#include <climits>
#include <exception>
#include <string>
#include <utility>

namespace rung::client_internal {
namespace {

constexpr int kMostConcurrency = 1000;

std::string HostAndProcess() {
  char host[HOST_NAME_MAX + 1] = {};
  gethostname(host, HOST_NAME_MAX);
  return std::string(host) + ":" + std::to_string(getpid());
}

v1::StreamDueRequest OpeningMessage(const WorkerOptions& options) {
  v1::StreamDueRequest opening;
  opening.mutable_queues()->Assign(options.queues.begin(), options.queues.end());
  opening.set_worker(options.name.empty() ? HostAndProcess() : options.name);
  // As much as the server allows, so that large payloads do not lower the concurrency.
  opening.set_max_in_flight_bytes(64 << 20);
  if (options.lease) {
    *opening.mutable_lease() =
        google::protobuf::util::TimeUtil::MillisecondsToDuration(options.lease->count());
  }
  return opening;
}

JobResult RunHandler(const Worker::Handler& handler, const Job& job) {
  try {
    return handler(job);
  } catch (const std::exception& error) {
    return absl::UnknownError(error.what());
  } catch (...) {
    return absl::UnknownError("the handler threw something that is not a std::exception");
  }
}

}  // namespace

Supervisor::Supervisor(Dispatcher& dispatcher, WorkerOptions options, Worker::Handler handler)
    : dispatcher_(dispatcher),
      options_(std::move(options)),
      handler_(std::move(handler)),
      intake_(dispatcher.leader_route(), OpeningMessage(options_), *this) {}

absl::Status Supervisor::Run() {
  if (options_.concurrency < 1 || options_.concurrency > kMostConcurrency) {
    return absl::InvalidArgumentError("concurrency must be from 1 to 1,000");
  }
  if (const auto opening = Encode(OpeningMessage(options_)); !opening.ok()) return opening.status();
  if (ran_.exchange(true) || dispatcher_.loop().OnThread()) {
    return absl::FailedPreconditionError("a worker runs once, and not in a client's callback");
  }
  const absl::StatusOr<Admission::Ticket> ticket = dispatcher_.AdmitWorker();
  if (!ticket.ok()) return ticket.status();

  std::future<absl::Status> result = result_.get_future();
  dispatcher_.loop().Post([self = shared_from_this()] {
    self->phase_ = Phase::kWorking;
    if (self->stopped_before_run_) self->StopBy(Clock::now());
    self->AdvanceSoon();
  });
  const std::stop_callback on_close(dispatcher_.closing(), [this] { Stop(Worker::kDefaultGrace); });
  return result.get();
}

void Supervisor::Stop(std::chrono::milliseconds grace) {
  dispatcher_.loop().Post(
      [self = shared_from_this(), deadline = FromNow(grace)] { self->StopBy(deadline); });
}

void Supervisor::OnDeliveries(v1::StreamDueResponse message) {
  retrying_ = false;
  for (v1::Delivery& delivery : *message.mutable_deliveries()) {
    auto lease = std::make_shared<Lease>(dispatcher_, static_cast<Lease::Owner&>(*this),
                                         std::move(delivery));
    leases_.emplace(lease.get(), lease);
    waiting_.push_back(std::move(lease));
  }
  Advance();
}

void Supervisor::OnStreamEnd(const absl::Status& status) {
  // The next stream would not know of these.
  off_stream_ = running_;
  for (const auto& lease : std::exchange(waiting_, {})) lease->Report(JobResult::Release());
  if (!status.ok()) OnCallResult(status);
  Advance();
}

void Supervisor::OnLost(Lease& lease) {
  off_stream_.insert(&lease);
  AdvanceSoon();
}

void Supervisor::OnEnded(Lease& lease) {
  leases_.erase(&lease);
  AdvanceSoon();
}

bool Supervisor::OnCallResult(const absl::Status& status) {
  if (status.ok()) return retrying_ = false;
  // A server that is out of memory or disk recovers as its queues drain.
  if (!IsTransient(status) && !absl::IsDeadlineExceeded(status) &&
      !absl::IsResourceExhausted(status)) {
    failure_.Update(status);
    StopBy(FromNow(Worker::kDefaultGrace));
    return false;
  }
  if (phase_ == Phase::kPastDeadline) return false;
  if (!std::exchange(retrying_, true) && options_.on_retry) options_.on_retry(status);
  return true;
}

void Supervisor::AdvanceSoon() {
  if (std::exchange(advance_is_deferred_, true)) return;
  dispatcher_.loop().Defer([self = shared_from_this()] {
    self->advance_is_deferred_ = false;
    self->Advance();
  });
}

void Supervisor::Advance() {
  if (phase_ == Phase::kWorking) {
    for (; !waiting_.empty() && std::ssize(running_) < options_.concurrency &&
           started_ < options_.max_tasks;
         waiting_.pop_front()) {
      if (waiting_.front()->is_waiting()) StartHandler(waiting_.front());
    }
    // A task that found no room has been released, and more may follow it while there is none.
    while (!waiting_.empty() && !waiting_.front()->is_waiting()) waiting_.pop_front();
    if (started_ >= options_.max_tasks) StopBy(Clock::time_point::max());
    intake_.SetCredit(options_.concurrency - static_cast<int>(off_stream_.size()));
    return;
  }
  // A task that is released while the stream still takes them would come straight back.
  if (phase_ == Phase::kDone || !intake_.has_ended()) return;
  for (const auto& lease : std::exchange(waiting_, {})) lease->Report(JobResult::Release());
  if (!leases_.empty()) return;
  phase_ = Phase::kDone;
  stop_timer_.Cancel();
  result_.set_value(failure_);
}

void Supervisor::StartHandler(const std::shared_ptr<Lease>& lease) {
  ++started_;
  running_.insert(lease.get());
  lease->Start(options_.run_past_lease);
  const auto run = [self = shared_from_this(), lease] {
    self->dispatcher_.loop().Post(
        [self, lease, result = RunHandler(self->handler_, lease->job())]() mutable {
          self->OnHandlerReturned(*lease, std::move(result));
        });
  };
  pool_->Run(run, running_.size());
}

void Supervisor::OnHandlerReturned(Lease& lease, JobResult result) {
  running_.erase(&lease);
  off_stream_.erase(&lease);
  lease.Report(std::move(result));
  AdvanceSoon();
}

void Supervisor::StopBy(Clock::time_point deadline) {
  if (phase_ == Phase::kNew) stopped_before_run_ = true;
  if (phase_ != Phase::kWorking && phase_ != Phase::kStopping) return;
  phase_ = Phase::kStopping;
  intake_.Stop();
  if (deadline < stop_timer_.time()) stop_timer_.Set(deadline, [this] { OnStopDeadline(); });
  AdvanceSoon();
}

// The stream gets the time to wind down too: a delivery that is cut off would wait out its lease.
void Supervisor::OnStopDeadline() {
  phase_ = Phase::kPastDeadline;
  for (Lease* lease : running_) lease->Signal();
  stop_timer_.Set(FromNow(options_.wind_down), [this] {
    intake_.Abandon();
    for (Lease* lease : running_) lease->Report(JobResult::Release());
    AdvanceSoon();
  });
}

}  // namespace rung::client_internal
