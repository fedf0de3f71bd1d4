#include "core/access/grant.h"

#include "absl/strings/str_format.h"

namespace rung {

std::string_view RoleName(Role role) {
  constexpr std::string_view kNames[] = {"read", "write", "operator", "admin"};
  return kNames[static_cast<int>(role)];
}

absl::Status Grant::CheckRole(const CommandInfo& command) const {
  if (role >= command.role) return absl::OkStatus();
  return absl::PermissionDeniedError(absl::StrFormat(
      "this needs a token with the %s role; yours has %s", RoleName(command.role), RoleName(role)));
}

absl::Status Grant::CheckKey(std::string_view field, std::string_view key) const {
  if (key.starts_with(prefix)) return absl::OkStatus();
  return absl::PermissionDeniedError(
      absl::StrFormat("%s is outside your token's prefix, \"%s\"", field, prefix));
}

absl::Status Grant::CheckWholeServer() const {
  if (prefix.empty()) return absl::OkStatus();
  return absl::PermissionDeniedError(
      "this covers the whole server, so it needs a token without a prefix");
}

absl::Status Grant::Narrow(std::string_view& wanted) const {
  if (prefix.starts_with(wanted)) wanted = prefix;
  return CheckKey("prefix", wanted);
}

}  // namespace rung
