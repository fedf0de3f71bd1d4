#include "service/grpc/grpc_server.h"

#include <google/protobuf/stubs/logging.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <algorithm>
#include <chrono>
#include <deque>
#include <map>
#include <thread>

#include "absl/strings/str_format.h"
#include "core/base/limits.h"
#include "service/grpc/calls.h"

namespace rung::service {
namespace {

constexpr auto kShutdownGrace = std::chrono::seconds(2);

// The engine runs one request at a time, so more threads help only with parsing and the network.
unsigned LoopCount() { return std::clamp(std::thread::hardware_concurrency() / 2, 1U, 8U); }

void Configure(grpc::ServerBuilder& builder) {
  // Otherwise a second server would silently share the port.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  // Room above the limit, so that a request just past it gets Rung's error and not gRPC's.
  builder.SetMaxReceiveMessageSize(2 * kMaxRequestBytes);
  // Let clients ping every 5 s, with some slack and without calls; and notice peers that vanish.
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 4'000);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, 60'000);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 20'000);
  builder.AddChannelArgument(GRPC_ARG_ENABLE_CHANNELZ, 0);
}

class RunningServer final : public GrpcServer {
 public:
  absl::Status Listen(const std::string& address, const MethodTable& methods) {
    grpc::EnableDefaultHealthCheckService(true);
    grpc::reflection::InitProtoReflectionServerBuilderPlugin();
    // A request that does not parse is its sender's problem, and no reason to fill the log.
    google::protobuf::SetLogHandler(nullptr);

    grpc::ServerBuilder builder;
    Configure(builder);
    builder.AddListeningPort(address, grpc::InsecureServerCredentials());
    while (loops_.size() < LoopCount()) loops_.emplace_back(builder.AddCompletionQueue());
    for (const Method& method : methods.methods()) {
      RawService& service = services_[method.descriptor->service()->full_name()];
      const int index = service.Add(method);
      for (EventLoop& loop : loops_) {
        endpoints_.push_back({method, methods.engine(), loop, service, index});
      }
    }
    for (auto& [name, service] : services_) builder.RegisterService(&service);
    server_ = builder.BuildAndStart();
    if (server_ == nullptr) {
      return absl::UnavailableError(absl::StrFormat(
          "cannot listen on %s; give --listen a free HOST:PORT of this machine", address));
    }

    for (const Endpoint& endpoint : endpoints_) {
      endpoint.method.open ? AcceptStreamCalls(endpoint) : AcceptUnaryCalls(endpoint);
    }
    for (const auto& [name, service] : services_) {
      server_->GetHealthCheckService()->SetServingStatus(name, true);
    }
    return absl::OkStatus();
  }

  ~RunningServer() override {
    if (server_ == nullptr) return;
    server_->GetHealthCheckService()->Shutdown();
    for (EventLoop& loop : loops_) {
      loop.Post([&loop] {
        for (Stream* stream : loop.open_streams()) stream->Finish(ShuttingDown());
      });
    }
    server_->Shutdown(std::chrono::system_clock::now() + kShutdownGrace);
    loops_.clear();
  }

 private:
  std::map<std::string, RawService> services_;
  std::deque<Endpoint> endpoints_;
  std::unique_ptr<grpc::Server> server_;
  std::deque<EventLoop> loops_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<GrpcServer>> GrpcServer::Start(const std::string& address,
                                                              const MethodTable& methods) {
  auto server = std::make_unique<RunningServer>();
  RUNG_RETURN_IF_ERROR(server->Listen(address, methods));
  return server;
}

}  // namespace rung::service
