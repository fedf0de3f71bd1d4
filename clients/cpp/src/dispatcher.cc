#include "clients/cpp/src/dispatcher.h"

#include <algorithm>
#include <condition_variable>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "clients/cpp/src/lone_call.h"
#include "clients/cpp/src/trace.h"
#include "clients/cpp/src/wire.h"

namespace rung::client_internal {
namespace {

constexpr std::chrono::milliseconds kLeastSlicedTimeout = std::chrono::minutes(5);

// Carries a stream's messages, one at a time, from the loop's thread to the caller's.
class Mailbox {
 public:
  void Put(std::string_view message) {
    const MutexLock lock(mutex_);
    message_ = message;
    changed_.notify_one();
  }

  void End(const absl::Status& status) {
    const MutexLock lock(mutex_);
    end_ = status;
    changed_.notify_one();
  }

  // Waits for a message, or else returns nothing and sets `end`.
  std::optional<std::string> Take(absl::Status& end) {
    MutexLock lock(mutex_);
    while (!message_ && !end_) changed_.wait(lock);
    if (end_) end = *end_;
    return std::exchange(message_, std::nullopt);
  }

 private:
  Mutex mutex_;
  std::condition_variable changed_;
  std::optional<std::string> message_ ABSL_GUARDED_BY(mutex_);
  std::optional<absl::Status> end_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace

Dispatcher::Dispatcher(ClientOptions options) : options_(std::move(options)) {}

absl::StatusOr<Call> Dispatcher::Accept(const Method& method,
                                        const google::protobuf::Message& request,
                                        const CallOptions& options, Origin origin) {
  if (!options_status_.ok()) return options_status_;
  absl::StatusOr<std::string> bytes = Encode(request);
  if (!bytes.ok()) return bytes.status();
  auto ticket = (origin == Origin::kWorker ? worker_calls_ : calls_).Enter(bytes->size());
  if (!ticket.ok()) return ticket.status();
  const auto timeout = options.timeout.value_or(
      method.sliced ? std::max(options_.timeout, kLeastSlicedTimeout) : options_.timeout);
  return Call{.method = &method,
              .request = *std::move(bytes),
              .deadline = FromNow(timeout) + WaitOf(method, request),
              .ticket = *std::move(ticket)};
}

Route& Dispatcher::RouteFor(const CallOptions& options) {
  return options.replica.value_or(options_.replica) ? replica_route_ : leader_route_;
}

void Dispatcher::Start(const Method& method, const google::protobuf::Message& request,
                       const CallOptions& options, Completion done, Origin origin) {
  const bool retry = options.retry.value_or(options_.retry);
  const bool has_id = HasRequestId(method, request);
  const bool waits = WaitOf(method, request).count() > 0;
  const bool batched = retry && method.operation_field != 0 && !method.sliced && !waits && !has_id;
  // A worker's calls are made on the loop's thread, which is in no trace.
  std::string traceparent = origin == Origin::kWorker ? "" : TraceparentFor(request, options_);
  const auto traced =
      batched && !traceparent.empty() ? WithTraceparent(request, traceparent) : nullptr;

  absl::StatusOr<Call> call = Accept(method, traced ? *traced : request, options, origin);
  if (!call.ok()) return done(call.status());
  call->done = std::move(done);
  if (batched) {
    const bool replica = !method.writes && &RouteFor(options) == &replica_route_;
    loop_.Post([&batcher = replica ? replica_batcher_ : leader_batcher_,
                call = *std::move(call)]() mutable { batcher.Add(std::move(call)); });
    return;
  }

  LoneCall::Options alone{.retry = retry, .traceparent = std::move(traceparent)};
  if (retry && method.writes && method.request_id != nullptr && !has_id) {
    AppendField(call->request, method.request_id->number(), RandomId());
  }
  // A request that has an id must be repeated as it was.
  if (waits && method.request_id == nullptr) alone.encode_retry = WithWaitLeft(method, request);
  // A node passes on to the leader whatever a replica may not answer.
  loop_.Post([lone = std::make_shared<LoneCall>(RouteFor(options), *std::move(call),
                                                std::move(alone))] { lone->Start(); });
}

absl::Status Dispatcher::Stream(const Method& method, const google::protobuf::Message& request,
                                const CallOptions& options, bool restartable,
                                const std::stop_token& stop,
                                absl::FunctionRef<absl::Status(std::string_view)> visit) {
  absl::StatusOr<Call> call = Accept(method, request, options, Origin::kApplication);
  if (!call.ok()) return call.status();
  const auto mailbox = std::make_shared<Mailbox>();
  call->done = [mailbox](const auto& end) { mailbox->End(end.status()); };
  const auto lone = std::make_shared<LoneCall>(
      RouteFor(options), *std::move(call),
      LoneCall::Options{.retry = options.retry.value_or(options_.retry),
                        .on_message = [mailbox](std::string_view bytes) { mailbox->Put(bytes); },
                        .restartable = restartable});
  loop_.Post([lone] { lone->Start(); });

  const auto cancel = [&] { loop_.Post([lone] { lone->Cancel(); }); };
  const absl::Cleanup on_return = cancel;
  const std::stop_callback on_stop(stop, cancel);
  const std::stop_callback on_close(restartable ? closing() : std::stop_token(), cancel);
  absl::Status end;
  while (const std::optional<std::string> message = mailbox->Take(end)) {
    if (absl::Status status = visit(*message); !status.ok()) return status;
    loop_.Post([lone] { lone->Resume(); });
  }
  return end;
}

absl::StatusOr<Admission::Ticket> Dispatcher::AdmitWorker() {
  if (!options_status_.ok()) return options_status_;
  return workers_.Enter(0);
}

void Dispatcher::Close() {
  std::call_once(closed_, [this] {
    closing_.request_stop();
    workers_.Close();
    worker_calls_.Close();
    calls_.Close();
    loop_.Post([this] {
      leader_batcher_.Close();
      replica_batcher_.Close();
    });
    loop_.Stop();
  });
}

}  // namespace rung::client_internal
