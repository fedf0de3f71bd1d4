// Answers AddScore with an empty message and does nothing else: what gRPC alone costs for a call.
#include <grpcpp/impl/service_type.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#include <grpcpp/server_context.h>
#include <grpcpp/support/async_unary_call.h>
#include <grpcpp/support/byte_buffer.h>

#include "absl/synchronization/mutex.h"

namespace {

struct EmptyService : grpc::Service {
  EmptyService() {
    AddMethod(new grpc::internal::RpcServiceMethod("/rung.v1.LeaderboardService/AddScore",
                                                   grpc::internal::RpcMethod::NORMAL_RPC, nullptr));
    MarkMethodRaw(0);
  }
  using Service::RequestAsyncUnary;
};

struct EmptyCall {
  EmptyCall(EmptyService& service, grpc::ServerCompletionQueue* queue) {
    service.RequestAsyncUnary(0, &context, &request, &responder, queue, queue, this);
  }

  grpc::ServerContext context;
  grpc::ByteBuffer request;
  grpc::ServerAsyncResponseWriter<grpc::ByteBuffer> responder{&context};
  bool answered = false;
};

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);  // As in rungd.
  EmptyService service;
  grpc::ServerBuilder builder;
  builder.AddListeningPort(argv[1], grpc::InsecureServerCredentials());
  builder.AddChannelArgument(GRPC_ARG_ENABLE_CHANNELZ, 0);
  builder.RegisterService(&service);
  const auto queue = builder.AddCompletionQueue();
  const auto server = builder.BuildAndStart();

  const grpc::Slice nothing;
  new EmptyCall(service, queue.get());
  void* tag = nullptr;
  for (bool ok = false; queue->Next(&tag, &ok);) {
    auto* call = static_cast<EmptyCall*>(tag);
    if (call->answered) {
      delete call;
      continue;
    }
    new EmptyCall(service, queue.get());
    call->answered = true;
    call->responder.Finish(grpc::ByteBuffer(&nothing, 1), grpc::Status::OK, call);
  }
}
