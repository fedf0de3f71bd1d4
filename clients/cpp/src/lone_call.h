#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "absl/functional/any_invocable.h"
#include "clients/cpp/src/backoff.h"
#include "clients/cpp/src/call.h"
#include "clients/cpp/src/rpc.h"

namespace rung::client_internal {

// A call that goes by itself, retries and all. Once started, it keeps itself alive until it has
// finished. It may be made on any thread; its methods are for the loop's.
class LoneCall final : private Rpc::Listener, public std::enable_shared_from_this<LoneCall> {
 public:
  struct Options {
    bool retry = true;
    std::string traceparent;
    // Gives the request for each attempt after the first, if that is not the same bytes again.
    absl::AnyInvocable<std::string()> encode_retry;
    // Set for a call that streams its response. Each message must be followed by Resume. The first
    // lifts the deadline, and ends the retries unless the stream is `restartable`.
    absl::AnyInvocable<void(std::string_view)> on_message;
    bool restartable = false;
  };

  LoneCall(Route& route, Call call, Options options)
      : route_(route), call_(std::move(call)), options_(std::move(options)) {}

  void Start();
  void Resume();
  // Finishes the call with CANCELLED, unless it has finished.
  void Cancel();

 private:
  void OnOpen() override;
  void OnMessage(std::string_view bytes) override;
  void OnEnd(absl::Status status) override;

  void Attempt();
  bool MayRetry() const;
  void Expire();
  // Returns the reference that has kept this alive.
  [[nodiscard]] std::shared_ptr<LoneCall> TearDown();

  Route& route_;
  Call call_;
  Options options_;
  std::shared_ptr<LoneCall> self_;

  std::optional<Rpc> rpc_;
  size_t attempts_ = 0;
  bool sent_ = false;          // In the latest attempt, which has not been refused.
  bool may_have_run_ = false;  // In an earlier one.
  bool streamed_ = false;
  std::string response_;

  absl::Status last_failure_;
  Backoff backoff_;
  Timer retry_{route_.loop()};
  Timer expiry_{route_.loop()};
};

}  // namespace rung::client_internal
