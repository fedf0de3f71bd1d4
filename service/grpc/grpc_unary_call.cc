#include <grpcpp/server_context.h>
#include <grpcpp/support/async_unary_call.h>

#include <optional>

#include "service/calls/grpc_bytes.h"
#include "service/calls/grpc_status.h"
#include "service/calls/unary_call.h"
#include "service/grpc/accept.h"
#include "service/grpc/grpc_context.h"

namespace rung::service {
namespace {

// From before it arrives until its reply has left. It deletes itself.
class GrpcUnaryCall final : public UnaryCall {
 public:
  explicit GrpcUnaryCall(const Endpoint& endpoint)
      : UnaryCall(endpoint.route), endpoint_(endpoint) {
    // Hearing of a cancellation costs an event, which only a call that can wait has a use for.
    if (endpoint.route.method.wait != nullptr) {
      context_.AsyncNotifyWhenDone(&on_ended_);
      ++events_to_come_;
    }
    endpoint.service.RequestAsyncUnary(endpoint.index, &context_, &message_, &responder_,
                                       endpoint.queue, endpoint.queue, &on_arrived_);
  }

 private:
  void OnArrived(bool ok) {
    if (!ok) return delete this;
    AcceptUnaryCalls(endpoint_);
    Begin(context_);
  }

  absl::StatusOr<std::string_view> ReadRequest() override {
    return received_.emplace(message_).view();
  }
  void ReleaseRequest() override {
    message_.Clear();
    received_.reset();
  }

  void Send(std::string_view reply) override {
    reply_memory.Set(route().engine.client_memory(), reply.size());
    route().loop.slow_clients().Add(context_);
    responder_.Finish(ToBuffer(reply), grpc::Status::OK, &on_finished_);
  }
  void SendError(const absl::Status& error) override {
    responder_.FinishWithError(ToGrpc(error), &on_finished_);
  }

  void CountEvent() {
    if (--events_to_come_ == 0) delete this;
  }

  const Endpoint& endpoint_;
  GrpcContext context_;
  grpc::ByteBuffer message_;
  std::optional<Received> received_;
  grpc::ServerAsyncResponseWriter<grpc::ByteBuffer> responder_{&context_};
  int events_to_come_ = 1;

  Event on_arrived_ = [this](bool ok) { OnArrived(ok); };
  Event on_ended_ = [this](bool) {
    Abandon();
    CountEvent();
  };
  Event on_finished_ = [this](bool) {
    route().loop.slow_clients().Remove(context_);
    CountEvent();
  };
};

}  // namespace

void AcceptUnaryCalls(const Endpoint& endpoint) { new GrpcUnaryCall(endpoint); }

}  // namespace rung::service
