#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <tuple>
#include <utility>

#include "core/board/scores/read_commands.h"
#include "rung/v1/leaderboard.pb.h"
#include "service/api/leaderboard/shared_top.h"
#include "service/api/stream.h"

namespace rung::service {

// The top, once the key has changed since `seen`.
struct AwaitTop {
  static constexpr CommandInfo kInfo{"WatchTopN", Role::kRead, Growth::kNone};
  struct Result {
    // The top counts as client memory by itself, once for all who share it.
    auto reply_fields() const { return std::tie(changed); }

    bool changed = false;
    std::shared_ptr<SharedTop> top;  // Null also if there is no room for it just now.
  };

  void ForEachKey(KeyVisitor visit) const { top.ForEachKey(visit); }
  absl::StatusOr<Result> Run(Keyspace& keyspace) const;
  bool Unsatisfied(const Result& result) const { return !result.changed; }

  TopN top;
  std::optional<Version> seen;  // None: answer at once.
  SharedTops* tops;
  ClientMemory* memory;
};

// WatchTopN. It goes round: wait for the key to change, read the top, send it if it differs, pause.
//
// The next round starts only once the last message has left, so nothing piles up for a slow client,
// and a busy board wakes each watcher once a pause however many scores it takes.
class WatchTop final : public TypedStreamHandler<v1::WatchTopNRequest, v1::WatchTopNResponse> {
 public:
  WatchTop(std::shared_ptr<Stream> stream, std::shared_ptr<SharedTops> tops)
      : TypedStreamHandler(std::move(stream)), tops_(std::move(tops)) {}

 private:
  void OnMessage(v1::WatchTopNRequest request) override;
  void OnWritten() override { Pause(); }

  void Await();
  void OnTop(absl::StatusOr<AwaitTop::Result> result);
  void Pause();

  std::shared_ptr<SharedTops> tops_;
  v1::WatchTopNRequest request_;
  size_t n_ = 0;
  ReadOptions options_;
  Duration pause_{};
  std::optional<Version> seen_;
  std::optional<uint64_t> sent_;  // The page itself could take megabytes for each watcher.
};

}  // namespace rung::service
