#include "service/access/gate.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "core/base/reason.h"

namespace rung::service {
namespace {

absl::StatusOr<const Caller*> BearerOf(const CallContext& call, const Access& access) {
  constexpr absl::string_view kScheme = "Bearer ";
  const std::string_view header = call.Header("authorization").value_or("");
  const absl::string_view value(header.data(), header.size());
  if (!absl::StartsWithIgnoreCase(value, kScheme)) {
    return absl::UnauthenticatedError(
        "this server needs a token; send the header `authorization: Bearer SECRET`");
  }
  const absl::string_view secret = absl::StripAsciiWhitespace(value.substr(kScheme.size()));
  if (const Caller* caller = access.Identify({secret.data(), secret.size()})) return caller;
  return absl::UnauthenticatedError("the token is not one that this server knows");
}

}  // namespace

Gate::Gate(const Access* access, size_t limit, std::string_view kind, std::string_view flag)
    : access_(access),
      limit_(limit),
      refusal_(ErrorFor(Reason::kBusy,
                        absl::StrFormat("the server has its limit of %d %s; try again, or raise %s",
                                        limit, kind, flag))) {}

absl::StatusOr<const Caller*> Gate::Identify(const CallContext& call) const {
  if (access_ == nullptr || !access_->needs_token()) return &kAnonymous;
  absl::StatusOr<const Caller*> caller = BearerOf(call, *access_);
  if (!caller.ok()) access_->NoteRefusal(call.peer(), "no valid token");
  return caller;
}

absl::StatusOr<const Caller*> Gate::Admit(const CallContext& call, Pass& pass) {
  absl::StatusOr<const Caller*> caller = Identify(call);
  if (!caller.ok()) return caller;
  if (full()) return refusal_;
  ++inside_;
  pass.gate_ = this;
  return caller;
}

}  // namespace rung::service
