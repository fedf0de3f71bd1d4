#include "service/calls/unary_call.h"

#include <optional>
#include <string>
#include <utility>

#include "core/base/reason.h"
#include "service/calls/forwarder.h"
#include "service/calls/grpc_bytes.h"

namespace rung::service {

struct UnaryCall::Onward {
  std::unique_ptr<Forwarder::Hop> hop;
  std::unique_ptr<grpc::GenericClientAsyncResponseReader> call;
  grpc::ByteBuffer reply;
  grpc::Status status;
  Event on_answered;
};

UnaryCall::UnaryCall(const Route& route)
    : Exchange(route.method), route_(route), hold_(route.loop) {}

UnaryCall::~UnaryCall() = default;

void UnaryCall::Begin(const CallContext& context) {
  context_ = &context;
  from_ = Admit();
  Run();
  if (forwarder() == nullptr || !from_.ok()) ReleaseRequest();
}

absl::StatusOr<const Caller*> UnaryCall::Admit() {
  if (abandoned_) return absl::CancelledError();
  RUNG_ASSIGN_OR_RETURN(const Caller* admitted, route_.gate.Admit(*context_, pass_));
  RUNG_ASSIGN_OR_RETURN(request_, ReadRequest());
  traceparent_ = context_->Header(kTraceHeader).value_or("");
  if (forwarder() == nullptr) return admitted;
  RUNG_ASSIGN_OR_RETURN(needs, NeedsOf(*context_, route_.method));
  held_since_ = std::chrono::steady_clock::now();
  already_waited_ = WaitedElsewhere(*context_);
  wait_began_ = held_since_ - already_waited_;
  return admitted;
}

void UnaryCall::Abandon() {
  abandoned_ = true;
  if (in_engine_) route_.engine.Cancel(*this);
  if (onward_ != nullptr) onward_->hop->context.TryCancel();
}

void UnaryCall::Run() {
  // A call for another node is decoded only to learn whether it may wait.
  const bool decode =
      !from_.ok() || route_.method.wait != nullptr || route_.engine.authority() >= needs;
  in_engine_ = true;
  decode ? Start(from_, request_, route_.engine) : Start(NotLeader(), {}, route_.engine);
}

void UnaryCall::Done(absl::Status status) {
  outcome_ = std::move(status);
  route_.loop.Post([this] { OnDone(); });
}

void UnaryCall::OnDone() {
  in_engine_ = false;
  if (forwarder() != nullptr && NothingRan(outcome_)) {
    NoteRefusal(outcome_);
    return Forward();
  }
  if (abandoned_ && outcome_.ok()) GiveBack();
  Reply(outcome_);
}

void UnaryCall::Reply(const absl::Status& outcome) {
  const absl::StatusOr<std::string> reply = TakeReply(outcome);
  reply.ok() ? Send(*reply) : Fail(reply.status());
}

void UnaryCall::Fail(const absl::Status& status) {
  // In a rolling restart, one long wait would meet each node as it stops, and use up the client's
  // retries. So it ends with nothing, provided that anything taken for it comes back by itself.
  const bool may_end_early = may_wait() && route_.method.give_back && repeatable == nullptr;
  if (may_end_early && absl::IsUnavailable(status) && forwarder() != nullptr &&
      forwarder()->ClientSentAway(*context_)) {
    return Send("");
  }
  SendError(status);
}

auto UnaryCall::AsForwarded() const {
  return Forwarder::Call{*context_, route_.method, needs, may_wait(), held_since_, waited()};
}

Duration UnaryCall::waited() const {
  return std::chrono::floor<Duration>(std::chrono::steady_clock::now() - wait_began_);
}

void UnaryCall::Forward() {
  if (abandoned_) return Reply(absl::CancelledError());
  ClientMemory& memory = route_.engine.client_memory();
  reply_memory.Clear();
  if (const absl::Status room = memory.CheckRoom(request_.size()); !room.ok()) return Reply(room);
  reply_memory.Set(memory, request_.size());
  auto hop = forwarder()->Open(AsForwarded());
  if (!hop.ok()) return RetryLater(hop.status());

  onward_ = std::make_unique<Onward>(Onward{*std::move(hop)});
  Forwarder::Hop& via = *onward_->hop;
  onward_->on_answered = [this](bool) { PassBack(); };
  onward_->call =
      via.stub.PrepareUnaryCall(&via.context, via.path, ToBuffer(request_), route_.loop.queue());
  onward_->call->StartCall();
  onward_->call->Finish(&onward_->reply, &onward_->status, &onward_->on_answered);
}

void UnaryCall::PassBack() {
  const std::unique_ptr<Onward> onward = std::move(onward_);
  if (const absl::Status outcome = onward->hop->Outcome(onward->status); !outcome.ok()) {
    NoteRefusal(outcome);
    return NothingRan(outcome) ? RetryLater(outcome) : Fail(outcome);
  }
  const absl::Status room = route_.engine.client_memory().CheckRoom(onward->reply.Length());
  // In doubt, because the call has run.
  if (!room.ok()) return Fail(ErrorFor(Reason::kInDoubt, room.message()));
  Send(Received(onward->reply).view());
}

// A wait that a shutdown interrupts is held like a new call, however long it has waited.
void UnaryCall::NoteRefusal(const absl::Status& refusal) {
  if (may_wait() && HasReason(refusal, Reason::kShuttingDown)) {
    held_since_ = std::chrono::steady_clock::now();
  }
}

void UnaryCall::RetryLater(const absl::Status& refusal) {
  const std::optional<Duration> delay = forwarder()->RetryDelay(AsForwarded(), refusal);
  if (!delay) return Reply(refusal);
  route_.loop.After(*delay, [this] {
    if (abandoned_ || route_.engine.authority() < needs) return Forward();
    already_waited_ = waited();  // This node has taken the lead meanwhile.
    Run();
  });
}

}  // namespace rung::service
