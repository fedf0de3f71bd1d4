#include <sys/prctl.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <map>

#include "absl/strings/str_format.h"
#include "bench/load/run.h"
#include "cli/credentials/credentials.h"
#include "cli/text/unicode.h"

namespace rung::bench {
namespace {

volatile std::sig_atomic_t interrupted = 0;

template <typename T>
void AddChoice(CLI::App& app, const char* name, T& choice, std::map<std::string, T> choices,
               const char* fallback, const char* help) {
  const auto choose = [&choice, choices](const std::string& word) { choice = choices.at(word); };
  app.add_option_function<std::string>(name, choose, help)
      ->check(CLI::IsMember(choices))
      ->default_str(fallback);
}

void AddOptions(CLI::App& app, Options& options) {
  app.option_defaults()->always_capture_default();
  app.add_option("--server", options.client.addresses.front(), "HOST:PORT");
  cli::AddCredentialOptions(app, options.client);
  AddChoice(app, "--protocol", options.redis, {{"grpc", false}, {"redis", true}}, "grpc",
            "Boards over gRPC, or sorted sets over the Redis protocol");
  app.add_option("--key", options.key, "The key to fill with made-up members, and leave behind");
  AddChoice(app, "--work", options.work,
            {{"fill", Work::kFill},
             {"update", Work::kUpdate},
             {"rank", Work::kRank},
             {"top", Work::kTop},
             {"mixed", Work::kMixed}},
            "update",
            "Add every member, set scores, read ranks, read the top, or read it while one "
            "operation in ten sets a score");
  app.add_option("--top", options.top, "How many entries a read of the top asks for")
      ->check(CLI::Range(1, 1'000));
  app.add_option("--members", options.members, "How many members there are")
      ->check(CLI::Range(1, 1'000'000'000));
  app.add_option("--operations", options.operations, "How many to run; Ctrl-C ends a run early")
      ->check(CLI::Range(int64_t{1}, INT64_MAX));
  app.add_option("--batch", options.batch, "Operations in a request")->check(CLI::Range(1, 10'000));
  app.add_option("--numbered", options.numbered,
                 "Whether batches of writes are numbered, as the client libraries' are");
  app.add_flag("--library", options.library,
               "Make single calls through the C++ client, which batches them as it can");
  app.add_option("--in-flight", options.in_flight, "Requests out at once")
      ->check(CLI::Range(1, 10'000));
  app.add_option("--connections", options.connections,
                 "For gRPC; the Redis protocol takes one for each request in flight")
      ->check(CLI::Range(1, 10'000));
  app.add_option("--rate", options.rate, "Requests a second; 0 for as fast as replies come")
      ->check(CLI::Range(0.0, 1e9));
  AddChoice(app, "--access", options.skewed, {{"uniform", false}, {"skewed", true}}, "uniform",
            "How members are picked; skewed follows Zipf's law");
  AddChoice(app, "--scores", options.tied, {{"spread", false}, {"tied", true}}, "spread",
            "With tied, 99 scores in 100 are the same");
  app.add_option("--check", options.check, "Whether to check what the replies say");
  app.add_option("--check-key", options.check_key,
                 "Whether to read the key first, and refuse one that holds real data");
  app.add_option("--spin", options.spin,
                 "With --rate, whether to poll for Redis replies, as the gRPC client always does");
  const auto set_timeout = [&options](double seconds) {
    options.client.timeout = std::chrono::milliseconds(std::llround(seconds * 1000));
  };
  app.add_option_function<double>("--timeout", set_timeout, "Seconds to wait for a reply")
      ->default_str("30")
      ->check(CLI::Range(0.001, 86'400.0));
  app.add_option("--seed", options.seed, "Of the members and scores picked")->default_str("random");
}

std::unique_ptr<Client> Connect(const Options& options) {
  if (options.redis) {
    Expect(!options.library, "--library needs --protocol grpc");
    return ConnectRedis(options);
  }
  Expect(options.connections <= options.in_flight,
         "some connections would be idle; raise --in-flight to --connections");
  return options.library ? ConnectLibrary(options) : ConnectGrpc(options);
}

void RefuseRealData(Client& client, const std::string& key) {
  if (const std::optional<std::string> found = client.FindRealData()) {
    throw std::runtime_error(
        absl::StrFormat("\"%s\" holds %s, which rung-bench did not put there. Give --key a name "
                        "that is not in use.",
                        key, *found));
  }
}

void Print(const Report& report, bool json) {
  const double rate = static_cast<double>(report.operations) / report.seconds;
  const double p50 = report.LatencyMicros(0.5);
  const double p99 = report.LatencyMicros(0.99);
  const double p999 = report.LatencyMicros(0.999);
  const double max = report.LatencyMicros(1);
  if (json) {
    absl::PrintF(R"({"operations":%d,"per_second":%.0f,"p50_us":%.1f,"p99_us":%.1f,)"
                 R"("p999_us":%.1f,"max_us":%.1f})"
                 "\n",
                 report.operations, rate, p50, p99, p999, max);
  } else {
    absl::PrintF(
        "%d operations in %.2f s: %.0f a second\n"
        "latency of a request: p50 %.0f µs, p99 %.0f µs, p99.9 %.0f µs, max %.0f µs\n",
        report.operations, report.seconds, rate, p50, p99, p999, max);
  }
}

}  // namespace
}  // namespace rung::bench

int main(int argc, char** argv) {
  using rung::bench::interrupted;
  rung::bench::Options options;
  bool json = false;
  CLI::App app("Puts a leaderboard load on Rung, Redis or Valkey.", "rung-bench");
  app.set_version_flag("--version", "rung-bench " RUNG_VERSION);
  rung::bench::AddOptions(app, options);
  app.add_flag("--json", json, "Print the result as JSON");
  CLI11_PARSE(app, argc, argv);

  prctl(PR_SET_TIMERSLACK, 1);  // Or every paced request would start 50 µs late.
  std::signal(SIGINT, [](int) {
    interrupted = 1;
    std::signal(SIGINT, SIG_DFL);
  });
  try {
    rung::bench::Expect(rung::CheckOptions(options.client));
    if (options.library) options.batch = 1;
    // Never destroyed: after an error, gRPC still has calls in flight that point into it.
    auto& client = *rung::bench::Connect(options).release();
    if (options.check_key) rung::bench::RefuseRealData(client, options.key);
    rung::bench::Print(Run(client, options, interrupted), json);
  } catch (const std::exception& error) {
    absl::FPrintF(stderr, "rung-bench: %s: %s\n", options.server(),
                  rung::cli::Printable(error.what()));
    return 1;
  }
}
