#include "service/resp/session/reply_queue.h"

#include "absl/strings/str_cat.h"
#include "core/base/limits.h"
#include "core/base/reason.h"
#include "service/resp/session/trim.h"

namespace rung::service::resp {
namespace {

// So that a short pipeline can neither ask for unbounded memory nor hold up other clients.
constexpr Budget kRequestBudget{.reply_bytes = 1 << 20, .work = kMaxBatchWork};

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
    if (step.operation != nullptr) {
      if (answered_ == 0) {
        Gather(request);
        return true;
      }
      --answered_;
    }
    Writer writer(out, step.protocol);
    if (step.only_if == nullptr || step.only_if->proceeds()) step.Write(writer);
  }
  Clear();
  request.reply_memory.Clear();
  return false;
}

void ReplyQueue::Gather(Request& request) {
  operations_.clear();
  request.budget = kRequestBudget;
  request.divisible = true;
  request.reply_memory.Clear();
  request.wait = steps_[written_]->wait;
  request.caller = steps_[written_]->caller;
  for (const Step* step : std::span(steps_).subspan(written_)) {
    const bool alone = request.wait > Duration::zero() || step->wait > Duration::zero();
    if ((alone && !operations_.empty()) || step->caller != request.caller) break;
    if (step->operation != nullptr) operations_.push_back(step->operation);
  }
  request.operations = operations_;
}

void ReplyQueue::Refuse(const absl::Status& status) {
  for (Operation* operation : operations_) operation->Refuse(status);
  answered_ = operations_.size();
}

void ReplyQueue::Clear() {
  for (Step* step : steps_) std::destroy_at(step);
  steps_.clear();
  operations_.clear();
  Trim(steps_);
  Trim(operations_);
  written_ = 0;
  answered_ = 0;
  arena_.release();
}

}  // namespace rung::service::resp
