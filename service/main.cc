#include <spdlog/spdlog.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <future>
#include <memory>
#include <random>

#include "service/access/access.h"
#include "service/api/methods.h"
#include "service/engine/commit/log_thread.h"
#include "service/engine/engine.h"
#include "service/engine/time/scheduler.h"
#include "service/exposure.h"
#include "service/flags.h"
#include "service/grpc/grpc_server.h"
#include "service/load.h"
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
      spdlog::warn("stopped before the data was loaded");
      std::_Exit(0);
    }
  }
  return load.get();
}

// Until a stop signal comes: takes up new tokens and certificates, and drops clients that must go.
void KeepWatch(const sigset_t& stop_signals, Access& access, Engine& engine, GrpcServer& grpc,
               RespServer* redis) {
  constexpr timespec kHalfSecond{0, 500'000'000};
  while (sigtimedwait(&stop_signals, nullptr, &kHalfSecond) < 0) {
    const bool tokens_changed = access.Reload();
    if (tokens_changed) engine.EndRevokedWaits();
    grpc.Sweep(tokens_changed);
    if (redis != nullptr) redis->Sweep();
  }
}

absl::Status Serve(const Flags& flags, Access& access) {
  const sigset_t stop_signals = BlockStopSignals();
  const Limits limits = FitToMachine(flags.limits, /*ports=*/flags.resp_listen.empty() ? 1 : 2);

  const ProcessHeap heap;
  SystemClock clock;
  Engine engine({flags.ziplist, FreshSeed()}, clock, limits, &heap);
  Backing backing;
  const auto load = [&] { return LoadData(flags, engine, clock, backing); };
  RUNG_RETURN_IF_ERROR(AwaitLoad(std::async(std::launch::async, load), stop_signals));
  const ClusterView* cluster = backing.cluster ? &*backing.cluster : nullptr;
  const auto stop = [] { kill(getpid(), SIGTERM); };
  LogThread log_thread = backing.node ? LogThread(*backing.node, stop) : LogThread(engine, stop);
  const Scheduler scheduler(clock, engine);

  Metrics metrics(engine);
  MethodTable methods(engine, metrics);
  AddAllMethods(methods, cluster);
  RUNG_ASSIGN_OR_RETURN(const auto grpc, GrpcServer::Start(flags.listen, methods, access, cluster));
  std::unique_ptr<RespServer> redis;
  if (!flags.resp_listen.empty()) {
    const resp::Settings settings{
        .ziplist = flags.ziplist, .durable = !flags.in_memory, .cluster = cluster};
    RUNG_ASSIGN_OR_RETURN(redis,
                          RespServer::Start(flags.resp_listen, settings, engine, metrics, access));
    spdlog::info("serving the Redis protocol on {}", flags.resp_listen);
  }
  // Last, because it tells probes that the server is ready.
  const bool has_folder = !flags.in_memory && !flags.clustered();
  RUNG_RETURN_IF_ERROR(metrics.Serve(
      flags.metrics_listen,
      {.version = RUNG_VERSION, .data_dir = has_folder ? flags.data_dir : "", .cluster = cluster}));
  spdlog::info("serving gRPC on {} and metrics on {}", flags.listen, flags.metrics_listen);

  KeepWatch(stop_signals, access, engine, *grpc, redis.get());
  spdlog::info("shutting down");
  engine.Drain();
  // Held replies go out while the ports are still open.
  return ExplainLogFailure(log_thread.Stop(), backing);
}

// 2 is for a mistake in the settings, which starting again would not mend.
int ExitCodeOfRun(const Flags& flags) {
  Access access(flags.access);
  absl::Status status = CheckExposure(flags);
  if (status.ok()) status = access.Load();
  const bool misconfigured = !status.ok() && !absl::IsUnavailable(status);
  if (status.ok()) status = Serve(flags, access);
  if (status.ok()) return 0;
  spdlog::error("{}", std::string(status.message()));
  return misconfigured ? 2 : 1;
}

}  // namespace
}  // namespace rung::service

int main(int argc, char** argv) {
  const rung::service::Flags flags = rung::service::ParseFlags(argc, argv);
  rung::service::SetUpLogging(flags.log_format, flags.log_level);
  return rung::service::ExitCodeOfRun(flags);
}
