#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "clients/cpp/src/backoff.h"
#include "clients/cpp/src/call.h"
#include "clients/cpp/src/rpc.h"
#include "clients/cpp/src/wire.h"

namespace rung::client_internal {

// Sends calls in batches. One batch is in flight, and the calls that come meanwhile make the next,
// which keeps them in order through reconnections.
//
// A batch with a write is numbered, and while it may have run it is only sent again as it is: the
// server runs each number once. On a replica route, which takes only reads, each batch is an
// Execute call of its own, so that batches spread over the nodes.
class Batcher final : private Rpc::Listener {
 public:
  explicit Batcher(Route& route) : route_(route) {}

  void Add(Call call);
  // Ends the stream and the timers. No call may be left.
  void Close();

 private:
  struct Batch {
    std::string bytes;
    std::vector<Call> calls;  // None in an opening. Those past their deadline are finished.
    bool awaits_reply = false;
    bool may_have_run = false;  // At an earlier sending.
  };

  void OnOpen() override { Send(); }
  void OnMessage(std::string_view bytes) override;
  void OnEnd(absl::Status status) override;

  // Lets the callers that are ready add their calls first.
  void SendSoon();
  void Send();
  std::optional<Batch> TakeBatch();

  void OnReply(std::string_view bytes);
  void OnOpeningReply(const BatchReply& reply);
  void OnForgotten(Batch batch);
  void Deliver(Batch batch, BatchReply reply);
  void RetryLater(absl::Status cause);
  // Puts a batch's unfinished calls back at the front of the line.
  void PutBack(Batch batch);
  static void FailBatch(Batch batch, const absl::Status& error);
  static void FailWrites(Batch& batch, const absl::Status& error);

  void WatchDeadline(Clock::time_point deadline);
  void ExpireCalls();

  bool is_replica() const { return route_.options().replica; }

  Route& route_;
  std::deque<Call> line_;  // Not yet sent.
  std::optional<Batch> batch_;

  std::optional<Rpc> rpc_;
  bool rpc_has_answered_ = false;
  std::string execute_reply_;  // Kept until its call ends.
  bool send_is_deferred_ = false;

  std::string client_id_;
  uint64_t sequence_ = 0;  // Of the latest numbered batch; 0 until the opening is answered.

  absl::Status last_failure_;  // Since the last reply.
  Backoff backoff_;
  Timer retry_{route_.loop()};
  Timer expiry_{route_.loop()};
};

}  // namespace rung::client_internal
