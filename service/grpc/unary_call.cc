#include <grpcpp/server_context.h>
#include <grpcpp/support/async_unary_call.h>
#include <chrono>
#include <memory>
#include <optional>

#include "core/base/reason.h"
#include "service/api/exchange.h"
#include "service/grpc/calls.h"
#include "service/grpc/forwarder.h"
#include "service/grpc/grpc_context.h"
#include "service/grpc/grpc_status.h"

namespace rung::service {
namespace {

// Any unary call, from before it arrives until its reply has left. It deletes itself.
class UnaryCall final : public Exchange {
 public:
  explicit UnaryCall(const Endpoint& endpoint)
      : Exchange(endpoint.method), hold_(endpoint.loop), endpoint_(endpoint) {
    // Hearing of a cancellation costs an event, which only a call that can wait has a use for.
    if (endpoint.method.wait != nullptr) {
      context_.AsyncNotifyWhenDone(&on_ended_);
      ++events_to_come_;
    }
    endpoint.service.RequestAsyncUnary(endpoint.index, &context_, &message_, &responder_,
                                       endpoint.loop.queue(), endpoint.loop.queue(), &on_arrived_);
  }

 private:
  struct Onward {
    std::unique_ptr<Forwarder::Hop> hop;
    std::unique_ptr<grpc::GenericClientAsyncResponseReader> call;
    grpc::ByteBuffer reply;
    grpc::Status status;
    Event on_answered;
  };

  void OnArrived(bool ok) {
    if (!ok) return delete this;
    AcceptUnaryCalls(endpoint_);
    if (ended_) return Start(absl::CancelledError(), {}, endpoint_.engine);
    from_ = endpoint_.gate.Admit(context_, pass_);
    traceparent_ = context_.Header(kTraceHeader).value_or("");
    if (from_.ok() && forwarder() != nullptr) {
      const absl::StatusOr<Authority> wanted = NeedsOf(context_, endpoint_.method);
      needs = wanted.value_or(Authority::kNone);
      if (!wanted.ok()) from_ = wanted.status();
      to_forward_ = message_;
      held_since_ = std::chrono::steady_clock::now();
      already_waited_ = WaitedElsewhere(context_);
      wait_began_ = held_since_ - already_waited_;
    }
    Run(message_);
  }

  void Run(grpc::ByteBuffer& message) {
    // A call for another node is decoded only to learn whether it may wait.
    const bool decode =
        endpoint_.engine.authority() >= needs || endpoint_.method.wait != nullptr || !from_.ok();
    in_engine_ = true;
    decode ? Start(from_, Received(message).view(), endpoint_.engine)
           : Start(NotLeader(), {}, endpoint_.engine);
    message.Clear();
  }

  void Done(absl::Status status) override {
    outcome_ = std::move(status);
    endpoint_.loop.Post([this] { OnDone(); });
  }

  void OnDone() {
    in_engine_ = false;
    if (forwarder() != nullptr && NothingRan(outcome_)) {
      NoteRefusal(outcome_);
      return Forward();
    }
    if (ended_ && outcome_.ok()) GiveBack();
    Reply(outcome_);
  }

  void Reply(const absl::Status& outcome) {
    const absl::StatusOr<std::string> reply = TakeReply(outcome);
    reply.ok() ? Send(ToBuffer(*reply)) : Fail(reply.status());
  }

  void Forward() {
    if (ended_) return Reply(absl::CancelledError());
    ClientMemory& memory = endpoint_.engine.client_memory();
    reply_memory.Clear();
    if (const absl::Status room = memory.CheckRoom(to_forward_.Length()); !room.ok()) {
      return Reply(room);
    }
    reply_memory.Set(memory, to_forward_.Length());
    auto hop = forwarder()->Open(AsForwarded());
    if (!hop.ok()) return RetryLater(hop.status());

    onward_ = std::make_unique<Onward>(Onward{*std::move(hop)});
    Forwarder::Hop& via = *onward_->hop;
    onward_->on_answered = [this](bool) { PassBack(); };
    onward_->call =
        via.stub.PrepareUnaryCall(&via.context, via.path, to_forward_, endpoint_.loop.queue());
    onward_->call->StartCall();
    onward_->call->Finish(&onward_->reply, &onward_->status, &onward_->on_answered);
  }

  void PassBack() {
    const std::unique_ptr<Onward> onward = std::move(onward_);
    if (const absl::Status outcome = onward->hop->Outcome(onward->status); !outcome.ok()) {
      NoteRefusal(outcome);
      return NothingRan(outcome) ? RetryLater(outcome) : Fail(outcome);
    }
    const absl::Status room = endpoint_.engine.client_memory().CheckRoom(onward->reply.Length());
    // In doubt, because the call has run.
    room.ok() ? Send(onward->reply) : Fail(ErrorFor(Reason::kInDoubt, room.message()));
  }

  // A wait that a shutdown interrupts is held like a new call, however long it has waited.
  void NoteRefusal(const absl::Status& refusal) {
    if (may_wait() && HasReason(refusal, Reason::kShuttingDown)) {
      held_since_ = std::chrono::steady_clock::now();
    }
  }

  void RetryLater(const absl::Status& refusal) {
    const std::optional<Duration> delay = forwarder()->RetryDelay(AsForwarded(), refusal);
    if (!delay) return Reply(refusal);
    endpoint_.loop.After(*delay, [this] {
      if (ended_ || endpoint_.engine.authority() < needs) return Forward();
      grpc::ByteBuffer message = to_forward_;  // This node has taken the lead meanwhile.
      already_waited_ = waited();
      Run(message);
    });
  }

  Forwarder* forwarder() const { return endpoint_.loop.forwarder().get(); }
  Forwarder::Call AsForwarded() const {
    return {context_, endpoint_.method, needs, may_wait(), held_since_, waited()};
  }
  Duration waited() const {
    return std::chrono::floor<Duration>(std::chrono::steady_clock::now() - wait_began_);
  }
  bool may_wait() const { return wait > Duration::zero(); }

  void Send(const grpc::ByteBuffer& reply) {
    reply_memory.Set(endpoint_.engine.client_memory(), reply.Length());
    endpoint_.loop.senders().Add(context_);
    responder_.Finish(reply, grpc::Status::OK, &on_finished_);
  }
  void Fail(const absl::Status& status) {
    // In a rolling restart, one long wait would meet each node as it stops, and use up the client's
    // retries. So it ends with nothing, provided that anything taken for it comes back by itself.
    const bool may_end_early = may_wait() && endpoint_.method.give_back && repeatable == nullptr;
    if (may_end_early && absl::IsUnavailable(status) && forwarder() != nullptr &&
        forwarder()->ClientSentAway(context_)) {
      return Send(ToBuffer(""));
    }
    responder_.FinishWithError(ToGrpc(status), &on_finished_);
  }

  void OnFinished() {
    endpoint_.loop.senders().Remove(context_);
    CountEvent();
  }

  void OnEnded() {
    ended_ = true;
    if (in_engine_) endpoint_.engine.Cancel(*this);
    if (onward_ != nullptr) onward_->hop->context.TryCancel();
    CountEvent();
  }

  void CountEvent() {
    if (--events_to_come_ == 0) delete this;
  }

  EventLoop::Hold hold_;
  const Endpoint& endpoint_;
  Gate::Pass pass_;
  GrpcContext context_;
  grpc::ByteBuffer message_;
  grpc::ServerAsyncResponseWriter<grpc::ByteBuffer> responder_{&context_};
  absl::StatusOr<const Caller*> from_ = &kAnonymous;
  grpc::ByteBuffer to_forward_;  // In a cluster, the message again.
  std::chrono::steady_clock::time_point held_since_;
  std::chrono::steady_clock::time_point wait_began_;
  std::unique_ptr<Onward> onward_;
  absl::Status outcome_;
  int events_to_come_ = 1;
  bool in_engine_ = false;
  bool ended_ = false;

  Event on_arrived_ = [this](bool ok) { OnArrived(ok); };
  Event on_ended_ = [this](bool) { OnEnded(); };
  Event on_finished_ = [this](bool) { OnFinished(); };
};

}  // namespace

void AcceptUnaryCalls(const Endpoint& endpoint) { new UnaryCall(endpoint); }

}  // namespace rung::service
