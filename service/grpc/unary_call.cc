#include <grpcpp/server_context.h>
#include <grpcpp/support/async_unary_call.h>

#include "service/api/exchange.h"
#include "service/grpc/calls.h"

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
  void OnArrived(bool ok) {
    if (!ok) return delete this;
    AcceptUnaryCalls(endpoint_);
    if (ended_) return Start(absl::CancelledError(), {}, endpoint_.engine);
    Start(endpoint_.gate.Admit(context_, pass_), Received(message_).view(), endpoint_.engine);
  }

  void Done(absl::Status status) override {
    outcome_ = std::move(status);
    endpoint_.loop.Post([this] { Reply(); });
  }

  void Reply() {
    replied_ = true;
    if (const absl::StatusOr<std::string> reply = TakeReply(outcome_); reply.ok()) {
      reply_memory.Set(endpoint_.engine.client_memory(), reply->size());
      endpoint_.loop.senders().Add(context_);
      responder_.Finish(ToBuffer(*reply), grpc::Status::OK, &on_finished_);
    } else {
      responder_.FinishWithError(ToGrpc(reply.status()), &on_finished_);
    }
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
