#include "service/api/queue/due_stream.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "core/queue/policy/limits.h"
#include "service/api/convert.h"
#include "service/api/enums.h"
#include "service/api/queue/messages.h"
#include "service/api/queue/release.h"

namespace rung::service {
namespace {

constexpr int64_t kDefaultCreditBytes = 4 << 20;
constexpr int64_t kMaxCreditBytes = 64 << 20;
// Well within the minute after which common proxies close a quiet stream.
constexpr Duration kDefaultHeartbeatInterval = std::chrono::seconds(30);
// A client that sends on a call which has ended loses the messages that it has yet to read.
constexpr Duration kTimeToReadDeliveries = std::chrono::milliseconds(100);
constexpr size_t kOutcomesPerMessage = 1'000;
// Reading pauses at either of these. A report counts as its size plus a fixed cost.
constexpr size_t kMaxReportBytes = 256 << 10;
constexpr size_t kReportOverheadBytes = 1 << 10;
constexpr size_t kMaxUnwrittenMessages = 16;

bool HasOpeningFields(const v1::StreamDueRequest& message) {
  return !message.queues().empty() || message.has_lease() || message.max_in_flight_bytes() != 0 ||
         message.has_heartbeat_interval() || !message.worker().empty();
}

absl::StatusOr<size_t> MaxInFlight(const v1::StreamDueRequest& message) {
  return PageSize("max_in_flight", message.max_in_flight(), 10);
}

absl::StatusOr<ReportOnTasks> DecodeReport(const v1::StreamDueRequest& message) {
  RUNG_ASSIGN_OR_RETURN(TokenCommand acks, DecodeTokens("acks", message.acks()));
  ReportOnTasks report{{std::move(acks)}};
  report.message.stop = message.stop();
  if (message.max_in_flight() != 0) {
    RUNG_ASSIGN_OR_RETURN(report.message.max_tasks, MaxInFlight(message));
  }
  for (const v1::NackRequest& nack : message.nacks()) {
    if (!nack.request_id().empty()) {
      return absl::InvalidArgumentError("nacks has a request_id, which a stream does not take");
    }
    RUNG_ASSIGN_OR_RETURN(report.nacks.emplace_back(), DecodeNack(nack));
  }
  for (const v1::ExtendRequest& extension : message.extensions()) {
    RUNG_ASSIGN_OR_RETURN(report.extensions.emplace_back(), DecodeExtend(extension));
  }
  return report;
}

// In the order of their outcomes.
std::vector<std::string*> TokensOf(v1::StreamDueRequest& message) {
  std::vector<std::string*> tokens;
  const auto add = [&](auto* list) {
    tokens.insert(tokens.end(), list->pointer_begin(), list->pointer_end());
  };
  add(message.mutable_acks());
  for (v1::NackRequest& nack : *message.mutable_nacks()) add(nack.mutable_tokens());
  for (v1::ExtendRequest& extension : *message.mutable_extensions())
    add(extension.mutable_tokens());
  return tokens;
}

}  // namespace

void DueStream::OnMessage(v1::StreamDueRequest message) {
  if (failure_) return;
  if (const absl::Status status = Accept(std::move(message)); !status.ok()) return Fail(status);
  Lease();
  ReadIfThereIsRoom();
}

void DueStream::OnHalfClose() {
  if (!credit_)
    return Fail(absl::InvalidArgumentError("send a first message that names the queues"));
  half_closed_ = true;
  Submit(ReportOnTasks{.credit = credit_, .message = {.half_closed = true}}, {},
         [](const auto&) {});
  FinishIfDone();
}

void DueStream::OnWritten() {
  unwritten_.pop_front();
  Lease();
  ReadIfThereIsRoom();
}

void DueStream::OnClose(size_t unsent) {
  failure_ = absl::CancelledError();
  for (; unsent > 0; --unsent, unwritten_.pop_back()) {
    ReleaseUnsent(stream().engine(), std::move(unwritten_.back()));
  }
}

absl::Status DueStream::Accept(v1::StreamDueRequest message) {
  if (!credit_) {
    RUNG_RETURN_IF_ERROR(Open(message));
  } else if (HasOpeningFields(message)) {
    return absl::InvalidArgumentError(
        "only the first message may set queues, lease, max_in_flight_bytes, "
        "heartbeat_interval or worker");
  }
  return Report(std::move(message));
}

absl::Status DueStream::Open(const v1::StreamDueRequest& first) {
  RUNG_ASSIGN_OR_RETURN(const size_t tasks, MaxInFlight(first));
  const int64_t bytes = std::min(first.max_in_flight_bytes(), kMaxCreditBytes);
  if (bytes < 0) return absl::InvalidArgumentError("max_in_flight_bytes must not be negative");
  RUNG_ASSIGN_OR_RETURN(lease_, DurationIf(first.has_lease(), "lease", first.lease()));
  RUNG_ASSIGN_OR_RETURN(
      const auto interval,
      DurationIf(first.has_heartbeat_interval(), "heartbeat_interval", first.heartbeat_interval()));
  heartbeat_interval_ = interval.value_or(kDefaultHeartbeatInterval);
  RUNG_RETURN_IF_ERROR(CheckSpan("heartbeat_interval", heartbeat_interval_,
                                 std::chrono::milliseconds(100), std::chrono::hours(1)));
  queues_.assign(first.queues().begin(), first.queues().end());
  worker_ = first.worker();

  // Leases outlive the stream, and must not keep it alive.
  const auto wake = [this, weak = weak_from_this()] {
    if (auto self = weak.lock())
      stream().Post([this, self = std::move(self)] { OnCreditChanged(); });
  };
  credit_ = std::make_shared<Credit>(tasks, bytes == 0 ? kDefaultCreditBytes : bytes, wake);
  stream().After(heartbeat_interval_, [this] { Heartbeat(); });
  return absl::OkStatus();
}

absl::Status DueStream::Report(v1::StreamDueRequest message) {
  auto kept = std::make_unique<v1::StreamDueRequest>(std::move(message));
  RUNG_ASSIGN_OR_RETURN(ReportOnTasks report, DecodeReport(*kept));
  report.credit = credit_;
  const size_t bytes = kept->ByteSizeLong() + kReportOverheadBytes;
  report_bytes_ += bytes;
  Submit(std::move(report), {}, [this, bytes, kept = std::move(kept)](const auto& outcomes) {
    if (!outcomes.ok()) return Fail(outcomes.status());
    report_bytes_ -= bytes;
    SendOutcomes(TokensOf(*kept), *outcomes);
    if (kept->stop()) CancelPop();  // The next one finds the credit stopped.
    FinishIfDone();
    ReadIfThereIsRoom();
  });
  return absl::OkStatus();
}

void DueStream::CancelPop() {
  if (pop_ != nullptr) stream().engine().Cancel(*pop_);
}

void DueStream::SendOutcomes(const std::vector<std::string*>& tokens,
                             const std::vector<AckOutcome>& outcomes) {
  v1::StreamDueResponse message;
  for (size_t i = 0; i < tokens.size(); ++i) {
    v1::TokenOutcome& answer = *message.add_outcomes();
    answer.set_token(std::move(*tokens[i]));
    answer.set_outcome(FromEnum<v1::AckOutcome>(outcomes[i]));
    if (i + 1 == tokens.size() || (i + 1) % kOutcomesPerMessage == 0)
      Send(std::exchange(message, {}).SerializeAsString());
  }
}

void DueStream::ReadIfThereIsRoom() {
  if (report_bytes_ < kMaxReportBytes && unwritten_.size() < kMaxUnwrittenMessages) stream().Read();
}

void DueStream::Lease() {
  // Leases that run out return credit even to a client that has stopped reading.
  const bool backed_up = !std::ranges::all_of(unwritten_, &Tokens::empty);
  if (failure_ || stopped_ || pop_ != nullptr || !may_have_credit_ || backed_up) return;
  may_have_credit_ = false;
  PopDueOnCredit pop{
      {.queues = {queues_.begin(), queues_.end()}, .lease = lease_, .worker = worker_}, credit_};
  pop_ = Submit(std::move(pop), Request::kForever,
                [this](absl::StatusOr<PopDueOnCredit::Result> result) {
                  pop_ = nullptr;
                  if (!result.ok() && !absl::IsCancelled(result.status()))
                    return Fail(result.status());
                  OnLeased(std::move(result).value_or(PopDueOnCredit::Result()));
                });
}

void DueStream::OnCreditChanged() {
  may_have_credit_ = true;
  Lease();
}

void DueStream::OnLeased(PopDueOnCredit::Result result) {
  if (!result.deliveries.empty()) Deliver(std::move(result.deliveries));
  if (result.credit == Credit::State::kAvailable) may_have_credit_ = true;
  if (result.credit == Credit::State::kResting) {
    stream().After(result.rest, [this] { OnCreditChanged(); });
  }
  if (result.credit == Credit::State::kStopped) {
    stopped_ = true;
    v1::StreamDueResponse message;
    message.set_stopped(true);
    Send(message.SerializeAsString());
  }
  FinishIfDone();
  Lease();
}

void DueStream::Deliver(std::vector<Delivery> deliveries) {
  WireWriter message;
  WriteDeliveries(v1::StreamDueResponse::kDeliveriesFieldNumber, deliveries, metrics_, message);
  Send(std::move(message).Finish(), TakeTokens(std::move(deliveries)));
}

void DueStream::Heartbeat() {
  if (failure_) return;
  if (unwritten_.empty()) {
    v1::StreamDueResponse message;
    SetTimestamp(std::chrono::floor<Duration>(std::chrono::system_clock::now()),
                 *message.mutable_heartbeat());
    Send(message.SerializeAsString());
  }
  stream().After(heartbeat_interval_, [this] { Heartbeat(); });
}

void DueStream::Send(std::string message, Tokens delivered) {
  const size_t queued = stream().unwritten();
  stream().Write(std::move(message));
  if (stream().unwritten() > queued) return unwritten_.push_back(std::move(delivered));
  if (!failure_) failure_ = absl::CancelledError();  // The call is finishing or closed.
  ReleaseUnsent(stream().engine(), std::move(delivered));
}

void DueStream::Fail(const absl::Status& status) {
  if (!failure_) failure_ = status;
  CancelPop();
  FinishIfDone();
}

// A pop may have leased tasks that wait for their commit. They are sent before the call ends, since
// a server that is shutting down could no longer release them.
void DueStream::FinishIfDone() {
  if (pop_ != nullptr) return;
  if (failure_) {
    stream().After(kTimeToReadDeliveries, [this] { stream().Finish(*failure_); });
  } else if (stopped_ && half_closed_ && report_bytes_ == 0) {
    stream().Finish(absl::OkStatus());
  }
}

}  // namespace rung::service
