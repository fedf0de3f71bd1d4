#include <grpcpp/server_context.h>
#include <grpcpp/support/async_unary_call.h>

#include "core/base/reason.h"
#include "service/api/exchange.h"
#include "service/grpc/calls.h"
#include "service/grpc/forwarder.h"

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
    absl::StatusOr<const Caller*> from = endpoint_.gate.Admit(context_, pass_);
    if (from.ok() && endpoint_.loop.forwarder() != nullptr) {
      const absl::StatusOr<Standing> wanted = NeedsOf(context_, endpoint_.method);
      needs = wanted.value_or(Standing::kNone);
      if (!wanted.ok()) from = wanted.status();
      if (endpoint_.engine.standing() < needs) from = NotLeader();  // No need to decode it here.
      to_forward_ = message_;
    }
    Start(from, Received(message_).view(), endpoint_.engine);
  }

  void Done(absl::Status status) override {
    outcome_ = std::move(status);
    endpoint_.loop.Post([this] { Reply(); });
  }

  void Reply() {
    replied_ = true;
    if (HasReason(outcome_, Reason::kNotLeader) && Forward()) return;
    if (ended_ && outcome_.ok()) GiveBack();
    const absl::StatusOr<std::string> reply = TakeReply(outcome_);
    reply.ok() ? Send(ToBuffer(*reply)) : Fail(reply.status());
  }

  // Returns whether the call has gone to another node. Otherwise outcome_ says why not.
  bool Forward() {
    ClientMemory& memory = endpoint_.engine.client_memory();
    outcome_ = memory.CheckRoom(to_forward_.Length());
    if (!outcome_.ok()) return false;
    auto hop = endpoint_.loop.forwarder()->Open(context_, endpoint_.method, needs);
    outcome_ = hop.status();
    if (!hop.ok()) return false;

    reply_memory.Set(memory, to_forward_.Length());
    onward_ = std::make_unique<Onward>(Onward{*std::move(hop)});
    Forwarder::Hop& via = *onward_->hop;
    onward_->on_answered = [this](bool) { PassBack(); };
    onward_->call =
        via.stub.PrepareUnaryCall(via.context.get(), via.path, to_forward_, endpoint_.loop.queue());
    onward_->call->StartCall();
    onward_->call->Finish(&onward_->reply, &onward_->status, &onward_->on_answered);
    return true;
  }

  void PassBack() {
    grpc::ByteBuffer reply;
    reply.Swap(&onward_->reply);
    if (!onward_->status.ok()) return Fail(onward_->hop->Outcome(onward_->status));
    const absl::Status room = endpoint_.engine.client_memory().CheckRoom(reply.Length());
    // Unavailable, because the call has run.
    room.ok() ? Send(reply) : Fail(absl::UnavailableError(room.message()));
  }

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
    if (!replied_) endpoint_.engine.Cancel(*this);
    CountEvent();
  }

  void CountEvent() {
    if (--events_to_come_ == 0) delete this;
  }

  EventLoop::Hold hold_;
  const Endpoint& endpoint_;
  Gate::Pass pass_;
  grpc::ServerContext context_;
  grpc::ByteBuffer message_;
  grpc::ServerAsyncResponseWriter<grpc::ByteBuffer> responder_{&context_};
  grpc::ByteBuffer to_forward_;  // In a cluster, the message again.
  std::unique_ptr<Onward> onward_;
  absl::Status outcome_;
  int events_to_come_ = 1;
  bool replied_ = false;
  bool ended_ = false;

  Event on_arrived_ = [this](bool ok) { OnArrived(ok); };
  Event on_ended_ = [this](bool) { OnEnded(); };
  Event on_finished_ = [this](bool) { OnFinished(); };
};

}  // namespace

void AcceptUnaryCalls(const Endpoint& endpoint) { new UnaryCall(endpoint); }

}  // namespace rung::service
