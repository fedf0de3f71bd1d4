#include "service/api/leaderboard/watch_top.h"

#include <chrono>
#include <utility>

#include "service/api/convert.h"
#include "service/api/leaderboard/messages.h"

namespace rung::service {
namespace {

// How long a top outlives its readers, for the watchers whose pause ends just after theirs.
constexpr std::chrono::milliseconds kTopLinger{50};

absl::StatusOr<Duration> PauseOf(const v1::WatchTopNRequest& request) {
  using std::chrono::milliseconds;
  RUNG_ASSIGN_OR_RETURN(const Duration pause, ToDuration("min_interval", request.min_interval()));
  if (pause == Duration::zero()) return milliseconds(250);
  if (pause >= milliseconds(50) && pause <= std::chrono::hours(1)) return pause;
  return absl::InvalidArgumentError("min_interval must be from 50 ms to an hour");
}

}  // namespace

absl::StatusOr<AwaitTop::Result> AwaitTop::Run(Keyspace& keyspace) const {
  Result result{.changed = keyspace.VersionOf(top.board) != seen};
  if (result.changed) {
    RUNG_ASSIGN_OR_RETURN(result.top, tops->Get(top, keyspace, *memory));
  }
  return result;
}

void WatchTop::OnMessage(v1::WatchTopNRequest request) {
  const absl::StatusOr<Duration> pause = PauseOf(request);
  if (!pause.ok()) return stream().Finish(pause.status());
  const absl::StatusOr<size_t> n = PageSize("n", request.n(), kDefaultEntries);
  if (!n.ok()) return stream().Finish(n.status());
  const absl::StatusOr<ReadOptions> options = ToReadOptions(request);
  if (!options.ok()) return stream().Finish(options.status());
  options_ = *options;
  pause_ = *pause;
  n_ = *n;
  request_ = std::move(request);
  Await();
}

void WatchTop::Await() {
  const TopN top{.board = request_.board(),
                 .n = static_cast<int64_t>(n_),
                 .season = request_.season(),
                 .options = options_};
  Submit(AwaitTop{top, seen_, tops_.get(), &stream().engine().client_memory()}, Request::kForever,
         [this](absl::StatusOr<AwaitTop::Result> result) { OnTop(std::move(result)); });
}

void WatchTop::OnTop(absl::StatusOr<AwaitTop::Result> result) {
  if (!result.ok()) return stream().Finish(result.status());
  const std::shared_ptr<SharedTop>& top = result->top;
  if (top == nullptr) return Pause();
  stream().After(kTopLinger, [top] {});
  seen_ = top->version();
  const uint64_t fingerprint = top->FingerprintOf(n_);
  if (std::exchange(sent_, fingerprint) == fingerprint) return Pause();
  stream().WriteShared(top->MessageOf(n_), top);
}

void WatchTop::Pause() {
  stream().After(pause_, [this] { Await(); });
}

}  // namespace rung::service
