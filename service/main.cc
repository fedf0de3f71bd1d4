#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>

#include <csignal>
#include <random>

#include "service/api/methods.h"
#include "service/engine/engine.h"
#include "service/engine/scheduler.h"
#include "service/flags.h"
#include "service/grpc/grpc_server.h"
#include "service/metrics/metrics.h"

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
  return signals;
}

uint64_t FreshSeed() {
  std::random_device entropy;
  return std::uniform_int_distribution<uint64_t>()(entropy);
}

absl::Status Serve(const Flags& flags) {
  const sigset_t stop_signals = BlockStopSignals();
  SystemClock clock;
  Engine engine({flags.ziplist, FreshSeed()}, clock);
  const Scheduler scheduler(clock, engine);

  Metrics metrics(engine);
  MethodTable methods(engine, metrics);
  AddAllMethods(methods);
  RUNG_RETURN_IF_ERROR(metrics.Serve(flags.metrics_listen));
  RUNG_ASSIGN_OR_RETURN(const auto grpc, GrpcServer::Start(flags.listen, methods));
  spdlog::info("serving gRPC on {} and metrics on {}", flags.listen, flags.metrics_listen);

  int signal = 0;
  sigwait(&stop_signals, &signal);
  spdlog::info("shutting down");
  engine.Drain();
  return absl::OkStatus();
}

}  // namespace
}  // namespace rung::service

int main(int argc, char** argv) {
  const rung::service::Flags flags = rung::service::ParseFlags(argc, argv);
  spdlog::set_default_logger(spdlog::stderr_color_mt("rungd"));
  const absl::Status status = rung::service::Serve(flags);
  if (!status.ok()) spdlog::error("{}", std::string(status.message()));
  return status.ok() ? 0 : 1;
}
