#pragma once

#include <atomic>
#include <cstddef>
#include <string_view>

#include "absl/status/statusor.h"
#include "service/access/access.h"
#include "service/access/call_context.h"

namespace rung::service {

// Admits calls of one kind: those with a valid bearer token, up to a number at once. Thread-safe.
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
  Gate(const Access* access, size_t limit, std::string_view kind, std::string_view flag);

  bool empty() const { return inside_ == 0; }
  bool full() const { return inside_ >= limit_; }

  // Who a call is from, with no place taken. Fails with Unauthenticated.
  absl::StatusOr<const Caller*> Identify(const CallContext& call) const;
  // Fails with Unauthenticated, or with Reason::kBusy.
  absl::StatusOr<const Caller*> Admit(const CallContext& call, Pass& pass);

 private:
  const Access* const access_;
  const size_t limit_;
  const absl::Status refusal_;
  std::atomic<size_t> inside_ = 0;
};

}  // namespace rung::service
