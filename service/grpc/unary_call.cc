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
    if (from_.ok() && forwarder() != nullptr) {
      const absl::StatusOr<Standing> wanted = NeedsOf(context_, endpoint_.method);
      needs = wanted.value_or(Standing::kNone);
      if (!wanted.ok()) from_ = wanted.status();
      to_forward_ = message_;
      arrived_ = std::chrono::steady_clock::now();
    }
    Run(message_);
  }

  void Run(grpc::ByteBuffer& message) {
    served_here_ = endpoint_.engine.standing() >= needs;
    // A call for another node is decoded only to learn whether it may wait.
    const bool decode = served_here_ || endpoint_.method.wait != nullptr || !from_.ok();
    in_engine_ = true;
    decode ? Start(from_, Received(message).view(), endpoint_.engine)
           : Start(NotLeader(), {}, endpoint_.engine);
    message.Clear();
  }

  void Done(absl::Status status) override {
    outcome_ = std::move(status);
    endpoint_.loop.Post([this] { OnDone(); });
  }

  // A wait that was interrupted goes back to its client, since elsewhere it would start afresh.
  void OnDone() {
    in_engine_ = false;
    if (forwarder() != nullptr && NothingRan(outcome_) && !(may_wait() && served_here_)) {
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
      return NothingRan(outcome) && !may_wait() ? RetryLater(outcome) : Fail(outcome);
    }
    const absl::Status room = endpoint_.engine.client_memory().CheckRoom(onward->reply.Length());
    // In doubt, because the call has run.
    room.ok() ? Send(onward->reply) : Fail(ErrorFor(Reason::kInDoubt, room.message()));
  }

  void RetryLater(const absl::Status& refusal) {
    const std::optional<Duration> delay = forwarder()->RetryDelay(AsForwarded(), refusal);
    if (!delay) return Reply(refusal);
    endpoint_.loop.After(*delay, [this] {
      if (ended_ || endpoint_.engine.standing() < needs) return Forward();
      grpc::ByteBuffer message = to_forward_;  // This node has taken the lead meanwhile.
      Run(message);
    });
  }

  Forwarder* forwarder() const { return endpoint_.loop.forwarder().get(); }
  Forwarder::Call AsForwarded() const {
    return {context_, endpoint_.method, needs, may_wait(), arrived_};
  }
  bool may_wait() const { return wait > Duration::zero(); }

  void Send(const grpc::ByteBuffer& reply) {
    reply_memory.Set(endpoint_.engine.client_memory(), reply.Length());
    endpoint_.loop.senders().Add(context_);
    responder_.Finish(reply, grpc::Status::OK, &on_finished_);
  }
  void Fail(const absl::Status& status) {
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
  std::chrono::steady_clock::time_point arrived_;
  std::unique_ptr<Onward> onward_;
  absl::Status outcome_;
  int events_to_come_ = 1;
  bool served_here_ = false;  // This node had the standing for it, as of the last Run.
  bool in_engine_ = false;
  bool ended_ = false;

  Event on_arrived_ = [this](bool ok) { OnArrived(ok); };
  Event on_ended_ = [this](bool) { OnEnded(); };
  Event on_finished_ = [this](bool) { OnFinished(); };
};

}  // namespace

void AcceptUnaryCalls(const Endpoint& endpoint) { new UnaryCall(endpoint); }

}  // namespace rung::service
