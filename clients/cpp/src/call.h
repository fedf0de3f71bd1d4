#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "clients/cpp/src/admission.h"
#include "clients/cpp/src/loop.h"
#include "clients/cpp/src/method.h"
#include "clients/cpp/src/status.h"
#include "rung/client.h"

namespace rung::client_internal {

// A caller's request, from when it is accepted until it has its result.
struct Call {
  bool finished() const { return done == nullptr; }

  void Finish(absl::StatusOr<std::string_view> result) {
    ticket = {};  // First, so that the caller finds room for its next call.
    std::exchange(done, nullptr)(std::move(result));
  }

  void Fail(const absl::Status& error, bool may_have_run) {
    Finish(may_have_run && method->writes ? MarkedInDoubt(error) : error);
  }

  void Expire(bool sent, const absl::Status& cause) {
    Finish(DeadlinePassed(sent, method->writes, cause));
  }

  const Method* method = nullptr;
  std::string request;
  Clock::time_point deadline;
  Completion done;
  Admission::Ticket ticket;
};

}  // namespace rung::client_internal
