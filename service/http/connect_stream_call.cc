#include <arpa/inet.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "service/calls/stream_call.h"
#include "service/http/connect_calls.h"
#include "service/http/connect_errors.h"
#include "service/http/json_codec.h"
#include "service/http/shared_json.h"

namespace rung::service::http {
namespace {

// Each message follows a byte of flags, and its length in four bytes with the highest first.
constexpr size_t kEnvelopeBytes = 5;
constexpr char kEndOfStream = 2;
// A connection copies what it is given. Many streams share a large message, so each gives it a
// piece at a time.
constexpr size_t kPieceBytes = 16 << 10;

std::string EnvelopeOf(char flags, std::string_view message) {
  const uint32_t length = htonl(message.size());
  std::string envelope(kEnvelopeBytes, flags);
  std::memcpy(&envelope[1], &length, sizeof(length));
  return envelope;
}

// A server stream. It keeps itself alive until its response has ended, or its client has gone.
class ConnectStreamCall final : public StreamCall, private Responder {
 public:
  ConnectStreamCall(const Route& route, ConnectCall&& call)
      : StreamCall(route), call_(std::move(call)) {}

  void Open() {
    self_ = shared_from_this();
    call_.connection->Await(*this);
    call_.connection->BeginStream(call_.format == Format::kJson ? "application/connect+json"
                                                                : "application/connect+proto");
    if (const std::optional<Duration> left = TimeLeft(call_.request)) {
      After(*left, [this] { Finish(TimedOut()); });
    }
    Begin(call_.request);
  }

 private:
  void SendHeaders() override {
    Later([this] { OnHeadersSent(); });
  }

  void Receive() override {
    Later([this] {
      const std::string body = std::move(call_.request.body);
      call_.request.body.clear();
      if (body.empty()) return OnReceived(std::nullopt);
      const absl::StatusOr<std::string> message = MessageIn(body);
      message.ok() ? OnReceived(*message) : Finish(message.status());
    });
  }

  absl::StatusOr<std::string> MessageIn(std::string_view body) const {
    const std::string_view message = body.substr(std::min(kEnvelopeBytes, body.size()));
    if (!body.starts_with(EnvelopeOf(0, message))) {
      return absl::InvalidArgumentError(
          "the body of a streaming call must be one message, after a zero byte and its length as "
          "four bytes");
    }
    if (call_.format == Format::kProto) return std::string(message);
    return FromJson(*method().descriptor->input_type(), message);
  }

  void Send(std::string_view bytes, std::shared_ptr<const void> owner) override {
    if (ending_) return;
    if (call_.format == Format::kJson) {
      const auto json = SharedJson::Of(*method().descriptor->output_type(), bytes, std::move(owner),
                                       engine().client_memory());
      if (!json.ok()) return Abort(json.status());
      bytes = (*json)->text();
      owner = *json;
    }
    unsent_ = bytes;
    unsent_owner_ = std::move(owner);
    SendPiece(EnvelopeOf(0, bytes));
  }

  void SendPiece(std::string_view prefix) {
    const std::string_view piece = unsent_.substr(0, kPieceBytes);
    unsent_.remove_prefix(piece.size());
    call_.connection->SendChunk(prefix, piece);
  }

  void OnChunkSent() override {
    Later([this] {
      if (ending_) return;
      if (!unsent_.empty()) return SendPiece("");
      unsent_owner_ = nullptr;
      OnSent(true);
    });
  }

  void SendStatus(const absl::Status& status) override {
    if (ending_) return;
    const std::string end = status.ok() ? "{}" : R"({"error":)" + ErrorJson(status) + "}";
    End();
    call_.connection->EndStream(EnvelopeOf(kEndOfStream, end) + end);
  }

  // Finish alone would first wait for the message that could not be sent.
  void Abort(const absl::Status& error) {
    Finish(error);
    SendStatus(error);
  }

  bool open_ended() const override { return true; }
  void OnClientGone() override { End(); }

  void End() {
    if (std::exchange(ending_, true)) return;
    Later([this] {
      unsent_owner_ = nullptr;
      OnEnded();
      self_ = nullptr;
    });
  }

  template <typename Task>
  void Later(Task task) {
    Post([self = shared_from_this(), task] { task(); });
  }

  ConnectCall call_;
  std::shared_ptr<StreamCall> self_;
  std::string_view unsent_;  // Of the message being sent.
  std::shared_ptr<const void> unsent_owner_;
  bool ending_ = false;  // The connection is no longer this call's to write on.
};

}  // namespace

void StartStreamCall(const Route& route, ConnectCall&& call) {
  std::make_shared<ConnectStreamCall>(route, std::move(call))->Open();
}

}  // namespace rung::service::http
