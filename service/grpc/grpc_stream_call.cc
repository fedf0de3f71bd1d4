#include <grpcpp/server_context.h>
#include <grpcpp/support/async_stream.h>

#include <memory>
#include <optional>
#include <utility>

#include "service/calls/grpc_bytes.h"
#include "service/calls/grpc_status.h"
#include "service/calls/stream_call.h"
#include "service/grpc/accept.h"
#include "service/grpc/grpc_context.h"

namespace rung::service {
namespace {

// It keeps itself alive while gRPC owes it an event.
class GrpcStreamCall final : public StreamCall {
 public:
  explicit GrpcStreamCall(const Endpoint& endpoint)
      : StreamCall(endpoint.route), endpoint_(endpoint) {}

  void Accept() {
    context_.AsyncNotifyWhenDone(Expect(on_ended_));
    endpoint_.service.RequestAsyncBidiStreaming(endpoint_.index, &context_, &wire_, endpoint_.queue,
                                                endpoint_.queue, Expect(on_arrived_));
  }

 private:
  Event* Expect(Event& event) {
    if (events_to_come_++ == 0) self_ = shared_from_this();
    return &event;
  }
  template <typename Handle>
  Event Counted(Handle handle) {
    return [this, handle](bool ok) {
      handle(ok);
      if (--events_to_come_ == 0) self_ = nullptr;
    };
  }

  void OnArrived(bool ok) {
    if (!ok) {
      --events_to_come_;  // A call that never started is not reported as ended.
      return;
    }
    AcceptStreamCalls(endpoint_);
    Begin(context_);
  }

  void SendHeaders() override { wire_.SendInitialMetadata(Expect(on_headers_sent_)); }
  void Receive() override { wire_.Read(&incoming_, Expect(on_read_)); }
  void Send(std::string_view bytes, std::shared_ptr<const void> owner) override {
    using Owner = std::shared_ptr<const void>;
    const auto release = [](void* held) { delete static_cast<Owner*>(held); };
    // gRPC only reads the bytes.
    const grpc::Slice slice(const_cast<char*>(bytes.data()), bytes.size(), release,
                            new Owner(std::move(owner)));
    loop().slow_clients().Add(context_);
    wire_.Write(grpc::ByteBuffer(&slice, 1), Expect(on_written_));
  }
  void SendStatus(const absl::Status& status) override {
    wire_.Finish(ToGrpc(status), Expect(on_finished_));
  }

  const Endpoint& endpoint_;
  GrpcContext context_;
  grpc::ServerAsyncReaderWriter<grpc::ByteBuffer, grpc::ByteBuffer> wire_{&context_};
  grpc::ByteBuffer incoming_;
  std::shared_ptr<StreamCall> self_;
  int events_to_come_ = 0;

  Event on_arrived_ = Counted([this](bool ok) { OnArrived(ok); });
  Event on_headers_sent_ = Counted([this](bool) { OnHeadersSent(); });
  Event on_read_ = Counted(
      [this](bool ok) { ok ? OnReceived(Received(incoming_).view()) : OnReceived(std::nullopt); });
  Event on_written_ = Counted([this](bool ok) {
    loop().slow_clients().Remove(context_);
    OnSent(ok);
  });
  Event on_finished_ = Counted([](bool) {});
  Event on_ended_ = Counted([this](bool) { OnEnded(); });
};

}  // namespace

void AcceptStreamCalls(const Endpoint& endpoint) {
  std::make_shared<GrpcStreamCall>(endpoint)->Accept();
}

}  // namespace rung::service
