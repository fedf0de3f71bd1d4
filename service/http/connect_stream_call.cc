#include <arpa/inet.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "service/calls/stream_call.h"
#include "service/http/connect_calls.h"
#include "service/http/connect_errors.h"
#include "service/http/json_codec.h"

namespace rung::service::http {
namespace {

// Each message follows a byte of flags, and its length in four bytes with the highest first.
constexpr size_t kEnvelopeBytes = 5;
constexpr char kEndOfStream = 2;

std::string EnvelopeOf(char flags, std::string_view message) {
  const uint32_t length = htonl(message.size());
  std::string envelope(kEnvelopeBytes, flags);
  std::memcpy(&envelope[1], &length, sizeof(length));
  return envelope;
}

// Many watchers send the same bytes, one after another, so each thread remembers the last.
const absl::StatusOr<std::string>& SharedJson(const google::protobuf::Descriptor& type,
                                              std::string_view bytes,
                                              const std::shared_ptr<const void>& owner) {
  thread_local std::weak_ptr<const void> last_owner;
  thread_local std::string_view last_bytes;
  thread_local absl::StatusOr<std::string> json;
  if (last_owner.lock() != owner || last_bytes.data() != bytes.data() ||
      last_bytes.size() != bytes.size()) {
    json = ToJson(type, bytes);
    last_owner = owner;
    last_bytes = bytes;
  }
  return json;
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
    if (call_.format == Format::kProto) return SendEnvelope(0, bytes);
    const auto& json = SharedJson(*method().descriptor->output_type(), bytes, owner);
    json.ok() ? SendEnvelope(0, *json) : SendStatus(json.status());
  }

  void SendStatus(const absl::Status& status) override {
    if (ending_) return;
    SendEnvelope(kEndOfStream, status.ok() ? "{}" : R"({"error":)" + ErrorJson(status) + "}");
    if (!ending_) call_.connection->EndStream();
    End();
  }

  void SendEnvelope(char flags, std::string_view message) {
    if (ending_) return;
    sending_message_ = flags != kEndOfStream;
    call_.connection->SendChunk(EnvelopeOf(flags, message), message);
  }

  bool open_ended() const override { return true; }
  void OnChunkSent() override {
    if (std::exchange(sending_message_, false)) Later([this] { OnSent(true); });
  }
  void OnClientGone() override { End(); }

  void End() {
    if (std::exchange(ending_, true)) return;
    Later([this] {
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
  bool sending_message_ = false;
  bool ending_ = false;  // The connection is no longer this call's to write on.
};

}  // namespace

void StartStreamCall(const Route& route, ConnectCall&& call) {
  std::make_shared<ConnectStreamCall>(route, std::move(call))->Open();
}

}  // namespace rung::service::http
