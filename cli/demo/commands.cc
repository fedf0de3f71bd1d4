#include "cli/demo/commands.h"

#include <google/protobuf/util/time_util.h>

#include <chrono>
#include <optional>
#include <stop_token>
#include <string>
#include <thread>

#include "absl/strings/str_cat.h"
#include "cli/demo/game.h"
#include "cli/demo/world.h"
#include "rung/worker.h"

namespace rung::cli {
namespace {

// Waits out a server that is away. Throws a Failure if it comes back without the demo's list of
// keys: whatever has those names then is not known to be the demo's.
bool CanPlay(const Connection& server, const demo::Keys& keys) {
  v1::SetServiceCardRequest request;
  request.set_key(keys.owned);
  const auto owned = server.client().Call(request);
  if (absl::IsUnavailable(owned.status()) || absl::IsDeadlineExceeded(owned.status())) return false;
  server.Check(owned.status());
  if (owned->count() == 0)
    throw Failure(keys.owned + " has been deleted, so the demo has stopped.");
  return true;
}

struct DemoCommand {
  std::string prefix = "demo:";
  std::optional<google::protobuf::Duration> length;
  bool clean = false;

  void Declare(CLI::App& command) {
    AddText(command, "--prefix", prefix,
            "What the names of its keys begin with; the default is demo:");
    CLI::Option* timed = AddDuration(command, "--for", length, "Stop after this long");
    command.add_flag("--clean", clean, "Delete the keys that the demo made, and do not play")
        ->excludes(timed);
  }

  void Run(const Connection& server, const Output& output) const {
    const demo::Keys keys{.prefix = prefix};
    if (clean) {
      v1::KeyServiceDeleteResponse result;
      result.set_deleted(DeleteWorld(server, keys));
      return output.Show(result, absl::StrCat("Deleted ", result.deleted(), " keys"));
    }
    demo::Game game(server, keys);
    if (CreateWorld(server, keys)) game.PlayPast();
    output.Remark("Playing on the keys that begin with " + prefix + "; Ctrl-C stops");
    output.Remark("Watch in the console, which scripts/run serves on http://127.0.0.1:7402");
    Play(server, keys, game);
  }

  void Play(const Connection& server, const demo::Keys& keys, demo::Game& game) const {
    Worker worker(server.client(),
                  {.queues = {keys.chests, keys.jobs, keys.purchases, keys.push, keys.rewards},
                   .concurrency = 16,
                   .name = "demo"},
                  demo::RunTask);
    const std::jthread working([&worker](const std::stop_token& done) {
      const std::stop_callback stop(done, [&worker] { worker.Stop(); });
      if (const absl::Status end = worker.Run(); !end.ok()) {
        Output::Warn(absl::StrCat("the demo's worker has stopped: ", end.message()));
      }
    });

    using Clock = std::chrono::steady_clock;
    const Clock::time_point end =
        length
            ? Clock::now() + std::chrono::milliseconds(
                                 google::protobuf::util::TimeUtil::DurationToMilliseconds(*length))
            : Clock::time_point::max();
    do {
      const Clock::time_point next = Clock::now() + demo::Game::kTick;
      if (CanPlay(server, keys)) game.Tick();
      std::this_thread::sleep_until(next);
    } while (Clock::now() < end);
  }
};

}  // namespace

void AddDemoCommand(Commands& commands) {
  commands.Add<DemoCommand>("demo",
                            "Play a made-up game on the server, to see the console at work");
}

}  // namespace rung::cli
