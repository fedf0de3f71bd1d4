#include "clients/cpp/src/batcher.h"

#include <algorithm>
#include <cassert>
#include <functional>
#include <iterator>
#include <utility>

namespace rung::client_internal {
namespace {

// Enough to spread a round trip's cost thin, and few enough that other clients never wait long.
constexpr size_t kMostCallsInBatch = 1000;
constexpr size_t kFullBatchBytes = 1 << 20;
constexpr uint64_t kOpeningSequence = 1;
// Finding the calls that are past their deadline takes a walk through the line.
constexpr std::chrono::milliseconds kLeastTimeBetweenExpiries{10};

bool Writes(const Call& call) { return call.method->writes; }

}  // namespace

void Batcher::Add(Call call) {
  assert(!is_replica() || !Writes(call));
  WatchDeadline(call.deadline);
  line_.push_back(std::move(call));
  SendSoon();
}

void Batcher::Close() {
  assert(line_.empty());
  batch_.reset();
  rpc_.reset();
  retry_.Cancel();
  expiry_.Cancel();
}

void Batcher::SendSoon() {
  if (std::exchange(send_is_deferred_, true)) return;
  route_.loop().Defer([this] {
    send_is_deferred_ = false;
    Send();
  });
}

void Batcher::Send() {
  if (retry_.is_set() || (batch_ && batch_->awaits_reply)) return;
  if (!rpc_ && (batch_ || !line_.empty())) {
    const Method& method =
        is_replica() ? MethodOf<v1::ExecuteRequest>() : MethodOf<v1::PipelineRequest>();
    rpc_.emplace(route_, method.path, static_cast<Listener&>(*this), Rpc::Options{});
    rpc_has_answered_ = false;
  }
  // Calls stay in line until there is a connection, so one that expires there was never sent.
  if (!rpc_ || !rpc_->is_open()) return;
  if (!batch_) batch_ = TakeBatch();
  if (batch_) {
    batch_->awaits_reply = true;
    rpc_->Write(batch_->bytes, /*last=*/is_replica());
  } else if (is_replica()) {
    rpc_.reset();
  }
}

std::optional<Batcher::Batch> Batcher::TakeBatch() {
  Batch batch;
  const size_t most_calls = std::min(line_.size(), kMostCallsInBatch);
  if (sequence_ == 0 && std::any_of(line_.begin(), line_.begin() + most_calls, Writes)) {
    client_id_ = RandomId();  // The server may have seen, and since retired, an earlier opening's.
    AppendNumber(batch.bytes, client_id_, kOpeningSequence);
    return batch;
  }
  const Clock::time_point now = Clock::now();
  batch.calls.reserve(most_calls);
  for (size_t taken = 0; taken < most_calls; ++taken, line_.pop_front()) {
    Call& call = line_.front();
    if (call.deadline <= now) {
      call.Expire(/*sent=*/false, last_failure_);
      continue;
    }
    if (!batch.calls.empty() && batch.bytes.size() + call.request.size() > kFullBatchBytes) break;
    AppendOperation(batch.bytes, call.method->operation_field, call.request);
    batch.calls.push_back(std::move(call));
  }
  if (batch.calls.empty()) return line_.empty() ? std::nullopt : TakeBatch();
  if (std::ranges::any_of(batch.calls, Writes)) AppendNumber(batch.bytes, client_id_, ++sequence_);
  return batch;
}

void Batcher::OnMessage(std::string_view bytes) {
  rpc_has_answered_ = true;
  if (is_replica()) {
    execute_reply_ = bytes;
  } else if (batch_ && batch_->awaits_reply) {
    OnReply(bytes);
  }
  if (rpc_) rpc_->Read();  // Last, so that the callers wake meanwhile.
}

void Batcher::OnEnd(absl::Status status) {
  rpc_.reset();
  const bool cut_off = batch_ && std::exchange(batch_->awaits_reply, false);
  if (status.ok() && is_replica() && cut_off) return OnReply(std::exchange(execute_reply_, {}));
  if (status.ok()) status = absl::UnavailableError("the server ended the stream");
  // Only a stream that is refused from the start is known to have run nothing.
  if (cut_off && (rpc_has_answered_ || MayHaveRun(status))) batch_->may_have_run = true;
  if (!batch_ && line_.empty()) return;
  if (IsTransient(status)) return RetryLater(std::move(status));

  // Such as a bad token. The calls in line would meet the same error.
  if (batch_) FailBatch(*std::exchange(batch_, std::nullopt), status);
  for (Call& call : std::exchange(line_, {})) call.Finish(status);
}

void Batcher::OnReply(std::string_view bytes) {
  BatchReply reply = ReadBatchReply(bytes);
  batch_->awaits_reply = false;
  if (reply.refusal.ok() && reply.results.size() != batch_->calls.size()) {
    reply.refusal = absl::InternalError("the server's reply to a batch lacks results");
  }
  if (MayHaveRun(reply.refusal)) batch_->may_have_run = true;
  if (IsTransient(reply.refusal)) {
    if (rpc_ && absl::IsUnavailable(reply.refusal)) {  // Another node may know of a leader.
      rpc_->AvoidAddress();
      rpc_.reset();
    }
    return RetryLater(std::move(reply.refusal));
  }

  Batch batch = *std::exchange(batch_, std::nullopt);
  last_failure_ = absl::OkStatus();
  backoff_.Reset();
  if (ErrorReason(reply.refusal) == "CLIENT_UNKNOWN") {
    OnForgotten(std::move(batch));
  } else if (batch.calls.empty()) {
    OnOpeningReply(reply);
  } else if (reply.refusal.ok()) {
    Deliver(std::move(batch), std::move(reply));
  } else if (std::ranges::any_of(batch.calls, Writes)) {
    FailWrites(batch, reply.refusal);
    PutBack(std::move(batch));  // The writes may be all that the server objects to.
  } else {
    FailBatch(std::move(batch), reply.refusal);
  }
  SendSoon();
}

void Batcher::OnOpeningReply(const BatchReply& reply) {
  if (reply.refusal.ok() && reply.sequence == kOpeningSequence) {
    sequence_ = kOpeningSequence;
    return;
  }
  const absl::Status too_old = absl::FailedPreconditionError(
      "the server is rungd 0.1.0, which cannot make a retried write count once; upgrade it");
  for (Call& call : line_) {
    if (Writes(call)) call.Finish(reply.refusal.ok() ? too_old : reply.refusal);
  }
  std::erase_if(line_, std::mem_fn(&Call::finished));
}

void Batcher::OnForgotten(Batch batch) {
  sequence_ = 0;
  if (batch.may_have_run) {
    const absl::Status lost = absl::UnavailableError(
        "the reply was lost, and the server has since forgotten this client, so the write may have "
        "been applied");
    FailWrites(batch, WithReason(lost, "IN_DOUBT"));
  }
  PutBack(std::move(batch));
}

void Batcher::Deliver(Batch batch, BatchReply reply) {
  for (size_t i = 0; i < batch.calls.size(); ++i) {
    absl::StatusOr<std::string_view>& result = reply.results[i];
    // A call that had the whole budget to itself would do no better in another batch.
    const bool no_room = i > 0 && !result.ok() && ErrorReason(result.status()) == "REQUEST_FULL";
    if (!no_room && !batch.calls[i].finished()) batch.calls[i].Finish(std::move(result));
  }
  PutBack(std::move(batch));
}

void Batcher::RetryLater(absl::Status cause) {
  // In line again, a call that expires is known not to have run, and is not sent after that.
  if (batch_ && !batch_->may_have_run) PutBack(*std::exchange(batch_, std::nullopt));
  last_failure_ = std::move(cause);
  retry_.Set(backoff_.NextTry(), [this] { Send(); });
}

void Batcher::PutBack(Batch batch) {
  std::erase_if(batch.calls, std::mem_fn(&Call::finished));
  line_.insert(line_.begin(), std::move_iterator(batch.calls.begin()),
               std::move_iterator(batch.calls.end()));
}

void Batcher::FailBatch(Batch batch, const absl::Status& error) {
  for (Call& call : batch.calls) {
    if (!call.finished()) call.Fail(error, batch.may_have_run);
  }
}

void Batcher::FailWrites(Batch& batch, const absl::Status& error) {
  for (Call& call : batch.calls) {
    if (!call.finished() && Writes(call)) call.Fail(error, batch.may_have_run);
  }
}

void Batcher::WatchDeadline(Clock::time_point deadline) {
  if (deadline < expiry_.time()) expiry_.Set(deadline, [this] { ExpireCalls(); });
}

void Batcher::ExpireCalls() {
  const Clock::time_point now = Clock::now();
  Clock::time_point next = Clock::time_point::max();
  const auto expire = [&](Call& call, bool sent) {
    if (call.finished()) return;
    if (call.deadline <= now) return call.Expire(sent, last_failure_);
    next = std::min(next, call.deadline);
  };

  if (batch_ && !batch_->calls.empty()) {
    for (Call& call : batch_->calls) expire(call, /*sent=*/true);
    if (std::ranges::all_of(batch_->calls, &Call::finished)) {
      if (batch_->awaits_reply) {  // Its reply must not be taken for the next batch's.
        rpc_->AvoidAddress();
        rpc_.reset();
      }
      batch_.reset();
      SendSoon();
    }
  }
  for (Call& call : line_) expire(call, /*sent=*/false);
  std::erase_if(line_, std::mem_fn(&Call::finished));
  // An opening that no write waits for is not worth retrying.
  if (batch_ && batch_->calls.empty() && !batch_->awaits_reply && line_.empty()) batch_.reset();
  WatchDeadline(std::max(next, now + kLeastTimeBetweenExpiries));
}

}  // namespace rung::client_internal
