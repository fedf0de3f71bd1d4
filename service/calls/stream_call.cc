#include "service/calls/stream_call.h"

#include <utility>

#include "service/calls/forwarder.h"
#include "service/calls/relay.h"

namespace rung::service {

void StreamCall::Begin(const CallContext& context) {
  if (ended_) return;
  context_ = &context;
  const absl::StatusOr<const Caller*> admitted = route_.gate.Admit(context, pass_);
  if (!admitted.ok()) return Finish(admitted.status());
  caller_ = *admitted;
  if (loop().forwarder() != nullptr) {
    const absl::StatusOr<Authority> wanted = NeedsOf(context, method());
    if (!wanted.ok()) return Finish(wanted.status());
    needs_ = *wanted;
  }
  arrived_ = std::chrono::steady_clock::now();
  OpenHandler();
}

void StreamCall::OpenHandler() {
  if (engine().authority() >= needs_) return SetHandler(method().open(shared_from_this()));
  Forwarder& forwarder = *loop().forwarder();
  const Forwarder::Call call{*context_, method(), needs_, /*open_ended=*/true, arrived_};
  auto hop = forwarder.Open(call);
  if (!hop.ok()) {
    const std::optional<Duration> delay = forwarder.RetryDelay(call, hop.status());
    return delay ? After(*delay, [this] { OpenHandler(); }) : Finish(hop.status());
  }
  needs_ = Authority::kNone;
  relayed_ = true;
  SetHandler(StartRelay(shared_from_this(), *std::move(hop), *loop().queue()));
}

void StreamCall::SetHandler(std::shared_ptr<StreamHandler> handler) {
  handler_ = std::move(handler);
  loop().open_streams().insert(this);
  // Some clients do not count a stream as open until they have its headers.
  writing_ = true;
  SendHeaders();
}

void StreamCall::OnHeadersSent() {
  writing_ = false;
  Read();
  Flush();
}

void StreamCall::Read() {
  if (open() && !std::exchange(reading_, true)) Receive();
}

void StreamCall::OnReceived(std::optional<std::string_view> message) {
  if (!open()) return;
  if (message) {
    reading_ = false;
    has_request_ = true;
    handler_->OnBytes(*message);
  } else if (has_request_ || method().descriptor->client_streaming()) {
    handler_->OnHalfClose();
  } else {
    Finish(absl::InvalidArgumentError("the call has no request"));
  }
}

void StreamCall::Write(std::string bytes) {
  const auto owner = std::make_shared<const std::string>(std::move(bytes));
  Enqueue({*owner, owner, owner->size()});
}

void StreamCall::WriteShared(std::string_view bytes, std::shared_ptr<const void> owner) {
  Enqueue({bytes, std::move(owner)});
}

void StreamCall::Enqueue(Outgoing message) {
  if (!open()) return;
  CountUnwritten(unwritten_bytes_ + message.counted_bytes);
  outgoing_.push_back(std::move(message));
  Flush();
}

void StreamCall::CountUnwritten(size_t bytes) {
  unwritten_bytes_ = bytes;
  memory_.Set(engine().client_memory(), bytes);
}

void StreamCall::Finish(const absl::Status& status) {
  if (!open()) return;
  final_status_ = status;
  Flush();
}

void StreamCall::Flush() {
  if (writing_ || ended_) return;
  if (!outgoing_.empty()) {
    writing_ = true;
    Outgoing next = std::move(outgoing_.front());
    outgoing_.pop_front();
    bytes_on_wire_ = next.counted_bytes;
    Send(next.bytes, std::move(next.owner));
  } else if (final_status_) {
    writing_ = true;
    SendStatus(*final_status_);
  }
}

void StreamCall::OnSent(bool ok) {
  CountUnwritten(unwritten_bytes_ - bytes_on_wire_);
  if (!ok || ended_) return;  // The call is dead, and OnEnded deals with that.
  writing_ = false;
  Flush();
  if (open()) handler_->OnWritten();
}

void StreamCall::After(Duration delay, std::function<void()> task) {
  if (!open()) return;
  const auto timer = timers_.emplace(timers_.end());
  *timer = loop().After(delay, [this, timer, task = std::move(task)] {
    timers_.erase(timer);
    if (open()) task();
  });
}

void StreamCall::OnEnded() {
  ended_ = true;
  loop().open_streams().erase(this);
  for (const auto timer : std::exchange(timers_, {})) loop().Cancel(timer);
  if (!relayed_) method().metrics->Count(final_status_.value_or(absl::CancelledError()).code());
  if (handler_) std::exchange(handler_, nullptr)->Close(outgoing_.size());
}

}  // namespace rung::service
