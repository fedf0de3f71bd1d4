#include "service/grpc/grpc_server.h"

#include <google/protobuf/stubs/logging.h>
#include <grpc/grpc.h>
#include <grpc/support/log.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/resource_quota.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <algorithm>
#include <chrono>
#include <deque>
#include <map>
#include <optional>
#include <thread>

#include "absl/synchronization/mutex.h"
#include "core/base/limits.h"
#include "service/grpc/accept.h"
#include "service/grpc/credentials.h"
#include "service/grpc/event_loop.h"
#include "service/grpc/goaway.h"
#include "service/grpc/health.h"
#include "service/net/listener.h"

namespace rung::service {
namespace {

// How long a shutdown waits for clients to close their connections after the GOAWAY: after the last
// call has ended, and in all. An idle client may never do so, since some read their connection only
// during a call.
constexpr std::chrono::milliseconds kQuietPeriod(400);
constexpr std::chrono::seconds kShutdownGrace(3);

constexpr int kMostCallsPerConnection = 10'000;
constexpr int kMostReflectionThreads = 32;

// Below errors gRPC's log can quote headers, and so tokens.
void LogForGrpc(gpr_log_func_args* event) {
  static ThrottledLog& log = *new ThrottledLog;  // gRPC's threads outlive main.
  if (event->severity == GPR_LOG_SEVERITY_ERROR) log.Warn("gRPC", {{"error", event->message}});
}

void SetLimits(grpc::ServerBuilder& builder, const Limits& limits) {
  // Room above the limit, so that a request just past it gets Rung's error and not gRPC's.
  builder.SetMaxReceiveMessageSize(2 * kMaxRequestBytes);
  // gRPC applies that limit only once it has the whole message, and before it inflates it. So the
  // quota is what bounds messages on their way in, and none may be compressed.
  builder.SetResourceQuota(grpc::ResourceQuota()
                               .Resize(std::max(limits.memory / 4, limits.client_memory()))
                               .SetMaxThreads(kMostReflectionThreads));
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_DEFLATE, false);
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_GZIP, false);
  builder.AddChannelArgument(GRPC_ARG_MAX_CONCURRENT_STREAMS, kMostCallsPerConnection);
  builder.AddChannelArgument(GRPC_ARG_MAX_CONNECTION_IDLE_MS, 300'000);
  builder.AddChannelArgument(GRPC_ARG_SERVER_HANDSHAKE_TIMEOUT_MS, 10'000);
}

void Configure(grpc::ServerBuilder& builder) {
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
  explicit RunningServer(CallManager& calls)
      : calls_(calls),
        engine_(calls.engine()),
        health_checks_(nullptr, engine_.limits().streams, "health checks", "--max-streams") {}

  absl::Status Listen(const std::string& address, const MethodTable& methods) {
    listener_.emplace(Listener::Options{"--listen", address, engine_.limits().connections});
    RUNG_RETURN_IF_ERROR(listener_->Bind());
    gpr_set_log_function(LogForGrpc);
    // Debian's Abseil leaves this on, and it slows every lock that gRPC takes.
    absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
    grpc::reflection::InitProtoReflectionServerBuilderPlugin();
    // A request that does not parse is its sender's problem, and no reason to fill the log.
    google::protobuf::SetLogHandler(nullptr);

    grpc::ServerBuilder builder;
    Configure(builder);
    SetLimits(builder, engine_.limits());
    credentials_ = CredentialsFor(calls_.access());
    acceptor_ = builder.experimental().AddExternalConnectionAcceptor(
        grpc::ServerBuilder::experimental_type::ExternalConnectionType::FROM_FD, credentials_);
    while (loops_.size() < CallManager::LoopsPerPort())
      loops_.emplace_back(builder.AddCompletionQueue());
    for (EventLoop& loop : loops_) calls_.Attach(loop);
    for (const Method& method : methods.methods()) AddEndpoints(method, calls_.GateOf(method));
    health_ = HealthMethods(methods);
    for (const Method& method : health_) AddEndpoints(method, health_checks_);
    for (auto& [name, service] : services_) builder.RegisterService(&service);
    server_ = builder.BuildAndStart();
    if (server_ == nullptr) return absl::InternalError("gRPC did not start");

    for (const Endpoint& endpoint : endpoints_) {
      endpoint.route.method.open ? AcceptStreamCalls(endpoint) : AcceptUnaryCalls(endpoint);
    }
    // Each loop now takes over its first calls. ThreadSanitizer cannot see that gRPC's queue orders
    // this, so pass through the loop's own mutex too.
    for (EventLoop& loop : loops_) loop.Post([] {});
    listener_->Start([this](int socket) {
      grpc::experimental::ExternalConnectionAcceptor::NewConnectionParameters connection;
      connection.fd = socket;
      acceptor_->HandleNewConnection(&connection);
    });
    return absl::OkStatus();
  }

  void SendClientsAway() override {
    listener_->Close();
    SendGoaways(*server_);
    AwaitClients(kRoundTrip);
  }

  ~RunningServer() override {
    if (server_ != nullptr) Stop();
    for (EventLoop& loop : loops_) calls_.Detach(loop);
    loops_.clear();
  }

 private:
  void Stop() {
    listener_->Close();
    if (calls_.has_streams())
      AwaitClients(kRoundTrip);  // For workers to read their last deliveries.
    const auto start = std::chrono::steady_clock::now();
    for (auto now = start, last_busy = start;
         now < std::min(last_busy + kQuietPeriod, start + kShutdownGrace);) {
      // Each time, since a connection may have finished its handshake, or a stream have arrived.
      SendGoaways(*server_);
      calls_.EndStreams(ReportNotServing);
      if (AwaitClients(kRoundTrip)) break;
      now = std::chrono::steady_clock::now();
      if (busy()) last_busy = now;
    }
    // Shutdown alone would end a call that is on its way in with Cancelled, which no client
    // retries. This sends a last GOAWAY, from which an idle client learns that its next call did
    // not arrive.
    grpc_server_cancel_all_calls(server_->c_server());
    server_->Shutdown(std::chrono::system_clock::now());
  }

  bool busy() const { return calls_.busy() || !health_checks_.empty(); }

  // Returns whether every call had ended and every connection closed within `patience`.
  bool AwaitClients(std::chrono::milliseconds patience) {
    const auto end = std::chrono::steady_clock::now() + patience;
    while (busy() || listener_->CountConnections() > 0) {
      if (std::chrono::steady_clock::now() >= end) return false;
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
    return true;
  }

  void AddEndpoints(const Method& method, Gate& gate) {
    RawService& service = services_[method.descriptor->service()->full_name()];
    const int index = service.Add(method);
    for (EventLoop& loop : loops_)
      endpoints_.push_back({{method, engine_, gate, loop}, loop.queue(), service, index});
  }

  CallManager& calls_;
  Engine& engine_;
  Gate health_checks_;
  std::vector<Method> health_;
  std::shared_ptr<grpc::ServerCredentials> credentials_;
  std::map<std::string, RawService> services_;
  std::deque<Endpoint> endpoints_;
  std::unique_ptr<grpc::Server> server_;
  std::deque<EventLoop> loops_;
  std::unique_ptr<grpc::experimental::ExternalConnectionAcceptor> acceptor_;
  std::optional<Listener> listener_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<GrpcServer>> GrpcServer::Start(const std::string& address,
                                                              const MethodTable& methods,
                                                              CallManager& calls) {
  auto server = std::make_unique<RunningServer>(calls);
  RUNG_RETURN_IF_ERROR(server->Listen(address, methods));
  return server;
}

}  // namespace rung::service
