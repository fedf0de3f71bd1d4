#pragma once

#include <atomic>
#include <string_view>

#include "absl/strings/str_format.h"
#include "core/base/reason.h"
#include "service/grpc/credentials.h"

namespace rung::service {

// Lets in calls of one kind: those with a valid token, up to a number at once. Thread-safe.
class Gate {
 public:
  // A call's place, kept until it is destroyed.
  class Pass {
   public:
    Pass() = default;
    Pass(const Pass&) = delete;
    Pass& operator=(const Pass&) = delete;
    ~Pass() {
      if (gate_ != nullptr) --gate_->inside_;
    }

   private:
    friend class Gate;
    Gate* gate_ = nullptr;
  };

  // Without `access`, no token is needed. `flag` is the one that raises the limit.
  Gate(const Access* access, size_t limit, std::string_view kind, std::string_view flag)
      : access_(access),
        limit_(limit),
        refusal_(
            ErrorFor(Reason::kBusy,
                     absl::StrFormat("the server has its limit of %d %s; try again, or raise %s",
                                     limit, kind, flag))) {}

  bool empty() const { return inside_ == 0; }
  bool full() const { return inside_ >= limit_; }

  absl::StatusOr<const Caller*> Admit(const grpc::ServerContext& call, Pass& pass) {
    absl::StatusOr<const Caller*> caller =
        access_ == nullptr ? &kAnonymous : Authenticate(call, *access_);
    if (!caller.ok()) return caller;
    if (full()) return refusal_;
    ++inside_;
    pass.gate_ = this;
    return caller;
  }

 private:
  const Access* const access_;
  const size_t limit_;
  const absl::Status refusal_;
  std::atomic<size_t> inside_ = 0;
};

}  // namespace rung::service
