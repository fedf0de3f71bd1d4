#include "service/resp/session/reply_queue.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "core/base/reason.h"
#include "service/resp/session/trim.h"

namespace rung::service::resp {
namespace {

constexpr size_t kRequestReplyBytes = 1 << 20;
constexpr size_t kMaxTransactionReplyBytes = 256 << 20;

const char* ErrorPrefix(const absl::Status& status) {
  if (HasReason(status, Reason::kReadOnly)) return "READONLY ";
  if (NothingRan(status)) return "TRYAGAIN ";
  if (absl::IsResourceExhausted(status)) return "OOM command not allowed: ";
  if (absl::IsPermissionDenied(status)) return "NOPERM ";
  if (absl::IsUnauthenticated(status)) return "NOAUTH ";
  return "ERR ";
}

}  // namespace

void WriteError(Writer& out, const absl::Status& status) {
  if (HasReason(status, Reason::kWrongType)) {
    out.Error("WRONGTYPE Operation against a key holding the wrong kind of value");
  } else if (absl::IsUnavailable(status) && !NothingRan(status)) {
    // Clients retry TRYAGAIN, READONLY, LOADING and the like by themselves, and not an error that
    // they do not know. Reads get it too: go-redis repeats a whole pipeline by its first error.
    out.Error(
        "INDOUBT the log did not confirm this command, so a write may or may not have been "
        "applied; check before sending it again");
  } else {
    out.Error(absl::StrCat(ErrorPrefix(status), status.message()));
  }
}

bool ReplyQueue::Advance(std::string& out, size_t limit, Request& request) {
  for (; written_ < steps_.size(); ++written_) {
    if (out.size() >= limit) return false;
    Step& step = *steps_[written_];
    if (step.pending != nullptr) {
      Gather(request);
      return true;
    }
    Writer writer(out, step.protocol);
    if (!step.aborted()) step.Write(writer);
  }
  Clear();
  request.reply_memory.Clear();
  return false;
}

void ReplyQueue::Gather(Request& request) {
  operations_.clear();
  reply_bytes_ = 0;
  full_ = false;
  refusal_ = absl::StatusCode::kOk;
  request.reply_memory.Clear();
  request.wait = steps_[written_]->wait;
  request.caller = steps_[written_]->caller;
  for (const Step* step : std::span(steps_).subspan(written_)) {
    const bool alone = request.wait > Duration::zero() || step->wait > Duration::zero();
    if ((alone && !operations_.empty()) || step->caller != request.caller) break;
    if (step->pending != nullptr) operations_.push_back(step->pending);
  }
  request.operations = operations_;
}

bool ReplyQueue::Admit(Step& step) {
  if (step.exec == nullptr) full_ = reply_bytes_ > kRequestReplyBytes;
  if (full_) return false;
  step.pending = nullptr;
  return !step.aborted();
}

size_t ReplyQueue::Charge(const Step& step, Operation& operation, size_t reply_bytes) {
  const size_t most = std::min(kMaxTransactionReplyBytes, client_memory_);
  const bool overflows = step.exec != nullptr && reply_bytes_ > most;
  if (overflows && reply_bytes > kSmallReplyBytes) {
    operation.Refuse(absl::OutOfRangeError(absl::StrFormat(
        "the command ran, but its reply was dropped: a transaction's replies may take %s",
        FormatBytes(most))));
    return 0;
  }
  reply_bytes_ += reply_bytes;
  return reply_bytes;
}

void ReplyQueue::Refuse(const absl::Status& status) {
  for (Operation* operation : operations_) operation->Refuse(status);
}

void ReplyQueue::Clear() {
  for (Step* step : steps_) std::destroy_at(step);
  steps_.clear();
  operations_.clear();
  Trim(steps_);
  Trim(operations_);
  written_ = 0;
  arena_.release();
}

}  // namespace rung::service::resp
