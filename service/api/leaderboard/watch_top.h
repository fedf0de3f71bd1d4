#pragma once

#include <xxhash.h>

#include <optional>
#include <string>

#include "core/board/read_commands.h"
#include "rung/v1/leaderboard.pb.h"
#include "service/api/stream.h"

namespace rung::service {

// WatchTopN. It goes round: wait for the key to change, read the top, send it if it differs, pause.
//
// The next round starts only once the last message has left, so nothing piles up for a slow client,
// and a busy board wakes each watcher once a pause however many scores it takes.
class WatchTop final : public TypedStreamHandler<v1::WatchTopNRequest, v1::WatchTopNResponse> {
 public:
  using TypedStreamHandler::TypedStreamHandler;

 private:
  void OnMessage(v1::WatchTopNRequest request) override;
  void OnWritten() override { Pause(); }

  void Await();
  void OnTop(absl::StatusOr<AwaitTop::Result> result);
  void Pause();

  v1::WatchTopNRequest request_;
  Duration pause_{};
  std::optional<Version> seen_;
  std::optional<XXH128_hash_t> sent_;  // The page itself could take megabytes for each watcher.
};

}  // namespace rung::service
