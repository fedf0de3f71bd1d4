// What a caller may do, and the one rule that holds a command to it. A command's prefix is narrowed
// to the grant's, and one that uses the whole server needs a grant without a prefix.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "core/keyspace/command.h"

namespace rung {

// "read", "write", "operator" or "admin"
std::string_view RoleName(Role role);

// The checks fail with PermissionDenied, and say the same whether or not a key exists.
struct Grant {
  // Errors quote the prefix, and a batch's worth of them must fit in a reply.
  static constexpr size_t kMaxPrefixBytes = 128;

  bool operator==(const Grant&) const = default;
  bool unlimited() const { return role == Role::kAdmin && prefix.empty(); }

  absl::Status CheckRole(const CommandInfo& command) const;
  absl::Status CheckKey(std::string_view field, std::string_view key) const;
  absl::Status CheckWholeServer() const;
  // Cuts the keys that start with `wanted` down to those granted. Fails if there can be none.
  absl::Status Narrow(std::string_view& wanted) const;

  Role role = Role::kAdmin;
  std::string prefix;  // Empty: every key.
};

// Afterwards the command may point into the grant.
template <Command C>
absl::Status Authorize(C& command, const Grant& grant) {
  absl::Status status = grant.CheckRole(InfoOf(command));
  if (!status.ok() || grant.prefix.empty()) return status;
  if constexpr (UsesTheWholeServer<C>) status = grant.CheckWholeServer();
  if constexpr (UsesAPrefix<C>) status.Update(grant.Narrow(command.prefix));
  ForEachKeyOf(command, [&](std::string_view field, std::string_view key) {
    if (status.ok()) status = grant.CheckKey(field, key);
  });
  return status;
}

}  // namespace rung
