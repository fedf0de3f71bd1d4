#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <future>
#include <memory>
#include <random>
#include <thread>

#include "service/access/access.h"
#include "service/api/methods.h"
#include "service/calls/call_manager.h"
#include "service/engine/commit/log_thread.h"
#include "service/engine/engine.h"
#include "service/engine/time/scheduler.h"
#include "service/exposure.h"
#include "service/flags.h"
#include "service/grpc/grpc_server.h"
#include "service/http/api_site.h"
#include "service/http/http_server.h"
#include "service/http/metrics_site.h"
#include "service/load.h"
#include "service/log/logging.h"
#include "service/machine.h"
#include "service/metrics/metrics.h"
#include "service/resp/net/resp_server.h"

namespace rung::service {
namespace {

// Call before any thread starts, so that they all inherit the mask.
sigset_t BlockStopSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);  // A file size limit then fails the write, as a full disk does.
  return signals;
}

uint64_t FreshSeed() {
  std::random_device entropy;
  return std::uniform_int_distribution<uint64_t>()(entropy);
}

// Loading can take minutes, and is as safe to cut short as a crash is.
absl::Status AwaitLoad(std::future<absl::Status> load, const sigset_t& stop_signals) {
  while (load.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready) {
    if (const timespec no_wait{}; sigtimedwait(&stop_signals, nullptr, &no_wait) > 0) {
      Log(LogLevel::kWarn, "stopped before the data was loaded");
      std::_Exit(0);
    }
  }
  return load.get();
}

// They close from last to first, and gRPC's ends the streams of the HTTP port too.
struct Ports {
  void SendClientsAway(CallManager& calls) const {
    if (http != nullptr) http->SendClientsAway();
    grpc->SendClientsAway();
    calls.SetDeparture(Departure::kClientsSentAway);
  }

  std::unique_ptr<HttpServer> metrics;
  std::unique_ptr<HttpServer> http;
  std::unique_ptr<GrpcServer> grpc;
  std::unique_ptr<RespServer> redis;
};

absl::Status OpenPorts(const Flags& flags, const MethodTable& methods, CallManager& calls,
                       Ports& ports) {
  Engine& engine = methods.engine();
  RUNG_ASSIGN_OR_RETURN(ports.grpc, GrpcServer::Start(flags.listen, methods, calls));
  if (!flags.resp_listen.empty()) {
    const resp::Settings settings{
        .ziplist = flags.ziplist, .durable = !flags.in_memory, .cluster = calls.cluster()};
    RUNG_ASSIGN_OR_RETURN(ports.redis, RespServer::Start(flags.resp_listen, settings, engine,
                                                         methods.metrics(), calls.access()));
    Log(LogLevel::kInfo, "serving the Redis protocol on " + flags.resp_listen);
  }
  if (!flags.http_listen.empty()) {
    RUNG_ASSIGN_OR_RETURN(ports.http,
                          ServeApi(flags.http_listen, flags.http_hosts, methods, calls));
    const std::string scheme = flags.access.tls_cert.empty() ? "http://" : "https://";
    Log(LogLevel::kInfo, "serving the console and the HTTP API at " + scheme + flags.http_listen);
  }
  // Last, because it tells probes that the server is ready.
  const bool has_folder = !flags.in_memory && !flags.clustered();
  const Metrics::Process process{.version = RUNG_VERSION,
                                 .data_dir = has_folder ? flags.data_dir : "",
                                 .cluster = calls.cluster()};
  RUNG_ASSIGN_OR_RETURN(ports.metrics,
                        ServeMetrics(flags.metrics_listen, flags.http_hosts,
                                     methods.metrics().PagesFor(process), engine.client_memory()));
  Log(LogLevel::kInfo,
      "serving gRPC on " + flags.listen + " and metrics on " + flags.metrics_listen);
  return absl::OkStatus();
}

// Until a stop signal comes: takes up new tokens and certificates, and drops clients that must go.
void SweepUntilStopped(const sigset_t& stop_signals, Access& access, CallManager& calls,
                       RespServer* redis) {
  constexpr timespec kHalfSecond{0, 500'000'000};
  while (sigtimedwait(&stop_signals, nullptr, &kHalfSecond) < 0) {
    const bool tokens_changed = access.Reload();
    if (tokens_changed) calls.engine().EndRevokedWaits();
    calls.Sweep(tokens_changed);
    if (redis != nullptr) redis->Sweep();
  }
}

// Clients are sent away while the engine still serves, so that the calls on their way succeed. But
// the other nodes are a leader's clients too, and have nowhere else to go until it has handed over.
// The ports stay open throughout, so that the replies which wait for a commit go out.
absl::Status ShutDown(const Ports& ports, CallManager& calls, LogThread& log_thread) {
  constexpr std::chrono::milliseconds kTimeForNodesToNotice(100);
  Log(LogLevel::kInfo, "shutting down");
  Engine& engine = calls.engine();
  const bool hands_over = calls.cluster() != nullptr && engine.authority() == Authority::kLeader;
  calls.SetDeparture(Departure::kLeaving);
  if (!hands_over) ports.SendClientsAway(calls);
  engine.Drain();
  absl::Status status = log_thread.Stop();
  if (hands_over) {
    std::this_thread::sleep_for(kTimeForNodesToNotice);
    ports.SendClientsAway(calls);
  }
  return status;
}

absl::Status Serve(const Flags& flags, Access& access) {
  const sigset_t stop_signals = BlockStopSignals();
  const int open_ports =
      1 + (flags.resp_listen.empty() ? 0 : 1) + (flags.http_listen.empty() ? 0 : 1);
  const Limits limits = FitToMachine(flags.limits, open_ports);

  const ProcessHeap heap;
  SystemClock clock;
  Engine engine({flags.ziplist, FreshSeed(), flags.request_id_ttl}, clock, limits, &heap);
  Backing backing;
  const auto load = [&] { return LoadData(flags, engine, backing); };
  RUNG_RETURN_IF_ERROR(AwaitLoad(std::async(std::launch::async, load), stop_signals));
  const ClusterView* cluster = backing.cluster ? &*backing.cluster : nullptr;
  const auto stop = [] { kill(getpid(), SIGTERM); };
  LogThread log_thread = backing.node ? LogThread(*backing.node, stop) : LogThread(engine, stop);
  const Scheduler scheduler(clock, engine);

  Metrics metrics(engine);
  MethodTable methods(engine, metrics);
  AddAllMethods(methods, cluster);
  CallManager calls(engine, access, cluster);
  Ports ports;
  RUNG_RETURN_IF_ERROR(OpenPorts(flags, methods, calls, ports));

  SweepUntilStopped(stop_signals, access, calls, ports.redis.get());
  return ExplainLogFailure(ShutDown(ports, calls, log_thread), backing);
}

// 2 is for a mistake in the settings, which starting again would not mend.
int ExitCodeOfRun(const Flags& flags) {
  Access access(flags.access);
  absl::Status status = CheckExposure(flags);
  if (status.ok()) status = access.Load();
  const bool misconfigured = !status.ok() && !absl::IsUnavailable(status);
  if (status.ok()) status = Serve(flags, access);
  if (status.ok()) return 0;
  Log(LogLevel::kError, std::string(status.message()));
  return misconfigured ? 2 : 1;
}

}  // namespace
}  // namespace rung::service

int main(int argc, char** argv) {
  const rung::service::Flags flags = rung::service::ParseFlags(argc, argv);
  rung::service::SetUpLogging(flags.log_format, flags.log_level);
  return rung::service::ExitCodeOfRun(flags);
}
