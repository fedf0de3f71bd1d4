#include "service/api/leaderboard/watch_top.h"

#include <chrono>
#include <utility>

#include "service/api/convert.h"
#include "service/api/leaderboard/messages.h"

namespace rung::service {
namespace {

absl::StatusOr<Duration> PauseOf(const v1::WatchTopNRequest& request) {
  using std::chrono::milliseconds;
  RUNG_ASSIGN_OR_RETURN(const Duration pause, ToDuration("min_interval", request.min_interval()));
  if (pause == Duration::zero()) return milliseconds(250);
  if (pause >= milliseconds(50) && pause <= std::chrono::hours(1)) return pause;
  return absl::InvalidArgumentError("min_interval must be from 50 ms to an hour");
}

}  // namespace

void WatchTop::OnMessage(v1::WatchTopNRequest request) {
  const absl::StatusOr<Duration> pause = PauseOf(request);
  if (!pause.ok()) return stream().Finish(pause.status());
  pause_ = *pause;
  request_ = std::move(request);
  Await();
}

void WatchTop::Await() {
  const TopN top{.board = request_.board(), .n = request_.n(), .season = request_.season()};
  Submit(AwaitTop{top, seen_}, Request::kForever,
         [this](absl::StatusOr<AwaitTop::Result> result) { OnTop(std::move(result)); });
}

void WatchTop::OnTop(absl::StatusOr<AwaitTop::Result> result) {
  if (!result.ok()) return stream().Finish(result.status());
  seen_ = result->version;
  std::optional<EntryPage>& top = result->top;
  if (!top) return Pause();
  // A new total alone is no reason to send, so it is added after the comparison.
  WireWriter total;
  total.Integer(ResponseMessage::kTotalFieldNumber, std::exchange(top->total, 0));
  WireWriter out;
  WriteEntryPage<ResponseMessage>(*top, out);
  std::string page = std::move(out).Finish();
  const XXH128_hash_t hash = XXH3_128bits(page.data(), page.size());
  if (sent_ && XXH128_isEqual(*sent_, hash) != 0) return Pause();
  sent_ = hash;
  stream().Write(std::move(page) + std::move(total).Finish());
}

void WatchTop::Pause() {
  stream().After(pause_, [this] { Await(); });
}

}  // namespace rung::service
