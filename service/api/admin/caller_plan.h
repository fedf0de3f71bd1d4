#pragma once

#include <span>
#include <string>

#include "rung/v1/admin.pb.h"
#include "service/api/method_table.h"

namespace rung::service {

// AdminService.GetCaller. It has no operation, so there is nothing for a role or a prefix to
// refuse.
class CallerPlan final : public Plan {
 public:
  std::span<Operation* const> operations() const override { return {}; }
  absl::Status status() const override { return absl::OkStatus(); }
  void SetCaller(const Caller& caller) override { caller_ = &caller; }
  void Encode(WireWriter& out, Arena& /*scratch*/) override {
    v1::GetCallerResponse response;
    response.set_name(caller_->name);
    response.set_role(std::string(RoleName(caller_->grant.role)));
    response.set_prefix(caller_->grant.prefix);
    out.Fields(response);
  }

 private:
  const Caller* caller_ = nullptr;
};

}  // namespace rung::service
