// What a caller may do, and the one rule that holds a command to it.
//
// A command names its keys through ForEachKey. One that reaches others has one of these members:
//
//   std::string_view prefix
//       It finds its own keys, among those that start with this. It is narrowed to the grant.
//   static constexpr bool kWholeServer
//       It cannot be narrowed, so a grant with a prefix never covers it.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "core/keyspace/command.h"

namespace rung {

// "read", "write" or "admin"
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
  if constexpr (requires { C::kWholeServer; }) status = grant.CheckWholeServer();
  if constexpr (requires { command.prefix; }) status.Update(grant.Narrow(command.prefix));
  command.ForEachKey([&](std::string_view field, std::string_view key) {
    if (status.ok()) status = grant.CheckKey(field, key);
  });
  return status;
}

}  // namespace rung
