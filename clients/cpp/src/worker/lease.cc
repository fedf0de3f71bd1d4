#include "clients/cpp/src/worker/lease.h"

#include <google/protobuf/util/time_util.h>

#include <cassert>
#include <type_traits>
#include <utility>
#include <variant>

#include "clients/cpp/src/trace.h"

namespace rung::client_internal {
namespace {

// A call that runs out is made again. This bounds how long it can hold up a stop.
constexpr CallOptions kLeaseCall{.timeout = std::chrono::seconds(5), .retry = true};
constexpr int kExtensionsPerLease = 3;

}  // namespace

Lease::Lease(Dispatcher& dispatcher, Owner& owner, v1::Delivery delivery)
    : dispatcher_(dispatcher),
      owner_(owner),
      job_{std::move(*delivery.mutable_task()), delivery.token(), stop_.get_token()},
      token_(std::move(*delivery.mutable_token())),
      length_(google::protobuf::util::TimeUtil::DurationToNanoseconds(delivery.lease())) {
  next_call_.Set(arrival_ + length_ / kExtensionsPerLease,
                 [this] { Report(JobResult::Release()); });
}

template <typename Request, typename Done>
void Lease::CallServer(const Request& request, Done done) {
  const auto keeping_this = [self = shared_from_this(), done](const auto& response) {
    done(response);
  };
  dispatcher_.Start(MethodOf<Request>(), request, kLeaseCall,
                    Parsing<ResponseOf<Request>>(keeping_this), Dispatcher::Origin::kWorker);
}

void Lease::Start(bool run_past_end) {
  assert(is_waiting());
  state_ = State::kRunning;
  run_past_end_ = run_past_end;
  OnGranted(arrival_);
}

void Lease::OnGranted(Clock::time_point when) {
  backoff_.Reset();
  next_call_.Set(when + length_ / kExtensionsPerLease, [this] { Extend(); });
  if (!run_past_end_) end_.Set(when + length_, [this] { Signal(); });
}

void Lease::Extend() {
  v1::ExtendRequest request;
  request.add_tokens(token_);
  CallServer(request, [this, asked = Clock::now()](const auto& response) {
    if (state_ != State::kRunning) return;
    const bool again = owner_.OnCallResult(response.status());
    if (!response.ok()) {
      if (again) next_call_.Set(backoff_.NextTry(), [this] { Extend(); });
    } else if (response->outcomes_size() == 1 && response->outcomes(0) == v1::ACK_OUTCOME_DONE) {
      OnGranted(asked);
    } else {
      state_ = State::kLost;
      end_.Cancel();
      Signal();
      owner_.OnLost(*this);
    }
  });
}

void Lease::Report(JobResult result) {
  const State was = std::exchange(state_, State::kReported);
  if (was == State::kReported) return;
  next_call_.Cancel();
  end_.Cancel();
  if (was == State::kLost) return owner_.OnEnded(*this);

  if (result.from_status_ && stop_.stop_requested()) {
    const auto* failure = std::get_if<v1::NackRequest>(&result.report_);
    result = JobResult::Release(failure != nullptr ? failure->error() : "");
  }
  SetReport(std::move(result.report_));
  SendReport();
}

void Lease::SetReport(JobResult::Report report) {
  report_ = std::move(report);
  std::visit(
      [this](auto& request) {
        if constexpr (requires { request.set_token(token_); }) {
          request.set_token(token_);
          ContinueTrace(job_.task, request);
        } else {
          request.add_tokens(token_);
        }
      },
      report_);
}

// Every report names the token, which is spent by the first to arrive. So each is safe to repeat.
void Lease::SendReport() {
  const auto done = [this](const auto& response) { OnReportResult(response.status()); };
  std::visit([&](const auto& request) { CallServer(request, done); }, report_);
}

void Lease::OnReportResult(const absl::Status& status) {
  // What a handler asks for can be refused, as a bad score or delay is. That fails its task, and
  // not the worker. If it was refused because the task has moved on, the nack does nothing.
  const auto* nack = std::get_if<v1::NackRequest>(&report_);
  const bool is_handlers_own =
      std::holds_alternative<v1::CompleteRequest>(report_) || (nack && nack->has_delay());
  if (is_handlers_own && !status.ok() && !absl::IsDeadlineExceeded(status) &&
      !IsTransient(status)) {
    SetReport(JobResult(status).report_);
  } else if (!owner_.OnCallResult(status)) {
    return owner_.OnEnded(*this);
  }
  next_call_.Set(backoff_.NextTry(), [this] { SendReport(); });
}

}  // namespace rung::client_internal
