#include "clients/cpp/src/lone_call.h"

#include <utility>

namespace rung::client_internal {

void LoneCall::Start() {
  self_ = shared_from_this();
  if (call_.deadline <= Clock::now()) return Expire();
  expiry_.Set(call_.deadline, [this] { Expire(); });
  Attempt();
}

void LoneCall::Attempt() {
  ++attempts_;
  Rpc::Options options{.last_chance = !options_.retry && attempts_ >= route_.size(),
                       .traceparent = options_.traceparent};
  if (!options_.on_message) options.deadline = call_.deadline;
  rpc_.emplace(route_, call_.method->path, static_cast<Listener&>(*this), options);
}

void LoneCall::OnOpen() {
  sent_ = true;
  if (attempts_ > 1 && options_.encode_retry) call_.request = options_.encode_retry();
  rpc_->Write(call_.request, /*last=*/true);
}

void LoneCall::OnMessage(std::string_view bytes) {
  if (!options_.on_message) {
    response_ = bytes;
    return rpc_->Read();
  }
  streamed_ = true;
  expiry_.Cancel();
  backoff_.Reset();
  options_.on_message(bytes);
}

void LoneCall::Resume() {
  if (rpc_) rpc_->Read();
}

void LoneCall::OnEnd(absl::Status status) {
  if (absl::IsDeadlineExceeded(status)) return Expire();
  const bool retry = IsTransient(status) && MayRetry();
  if (std::exchange(sent_, false) && MayHaveRun(status)) may_have_run_ = true;
  if (retry) {
    rpc_.reset();
    last_failure_ = std::move(status);
    return retry_.Set(backoff_.NextTry(), [this] { Attempt(); });
  }
  const auto self = TearDown();
  status.ok() ? call_.Finish(response_) : call_.Fail(status, may_have_run_);
}

// Without retries, a call still gets to try each address until one can be reached.
bool LoneCall::MayRetry() const {
  if (!options_.retry) return !sent_ && attempts_ < route_.size();
  return !streamed_ || options_.restartable;
}

void LoneCall::Cancel() {
  if (call_.finished()) return;
  const auto self = TearDown();
  call_.Finish(absl::CancelledError("the call was stopped"));
}

void LoneCall::Expire() {
  const auto self = TearDown();
  call_.Expire(sent_ || may_have_run_, last_failure_);
}

std::shared_ptr<LoneCall> LoneCall::TearDown() {
  rpc_.reset();
  retry_.Cancel();
  expiry_.Cancel();
  return std::move(self_);
}

}  // namespace rung::client_internal
