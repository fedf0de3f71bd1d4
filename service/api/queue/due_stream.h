#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/queue/policy/credit.h"
#include "core/queue/tasks/lease_commands.h"
#include "rung/v1/queue.pb.h"
#include "service/api/stream.h"
#include "service/metrics/metrics.h"

namespace rung::service {

// One StreamDue call. It keeps one PopDue waiting in the engine whenever it has credit and the
// client keeps up, and stops reading from a client that sends faster than it is answered.
class DueStream final : public TypedStreamHandler<v1::StreamDueRequest, v1::StreamDueResponse> {
 public:
  DueStream(std::shared_ptr<Stream> stream, Metrics* metrics)
      : TypedStreamHandler(std::move(stream)), metrics_(*metrics) {}

 private:
  using Tokens = std::vector<std::string>;

  void OnMessage(v1::StreamDueRequest message) override;
  void OnHalfClose() override;
  void OnWritten() override;
  void OnClose(size_t unsent) override;

  absl::Status Accept(v1::StreamDueRequest message);
  absl::Status Open(const v1::StreamDueRequest& first);
  absl::Status Report(v1::StreamDueRequest message);
  void CancelPop();
  void SendOutcomes(const std::vector<std::string*>& tokens,
                    const std::vector<AckOutcome>& outcomes);
  void ReadIfThereIsRoom();

  void Lease();
  void OnCreditChanged();
  void OnLeased(PopDueOnCredit::Result result);
  void Deliver(std::vector<Delivery> deliveries);
  void Heartbeat();

  void Send(std::string message, Tokens delivered = {});
  void Fail(const absl::Status& status);
  void FinishIfDone();

  Metrics& metrics_;
  // From the first message.
  std::vector<std::string> queues_;
  std::optional<Duration> lease_;
  std::string worker_;
  Duration heartbeat_interval_{};
  std::shared_ptr<Credit> credit_;  // For commands to use, under the engine's lock.

  Request* pop_ = nullptr;       // While there is one in the engine.
  bool may_have_credit_ = true;  // Nothing has said otherwise since the credit last changed.
  std::optional<absl::Status> failure_;  // Ends the call, once no pop is in the engine.
  bool stopped_ = false;                 // And the client has been told.
  bool half_closed_ = false;
  size_t report_bytes_ = 0;       // Of the reports that are in the engine.
  std::deque<Tokens> unwritten_;  // For each message, the tasks that it delivers.
};

}  // namespace rung::service
