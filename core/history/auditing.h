// Which calls go into the audit trail. It follows from what a command declares and does, so no
// adapter takes part, and a new command cannot leave out the first two:
//
//   - Any change by a command that needs the operator or the admin role.
//   - Deleting or renaming a board or a queue, by any command.
//   - Any change by a command whose CommandInfo says Auditing::kIfChanged.
//   - A few an hour of the routine changes: see KeyEvent.
//
// The entry takes the command's `prefix` or else its first key, and its `member`, unless it has
// `audited_key()` or `audited_member()`. It also takes
// `std::string audit_detail() const` if it has that. Only `member` may name one, since that is the
// field which an erasure reaches.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/keyspace/command.h"

namespace rung {

// Adds the entries of a command that has run. `call` is what it says of itself, and `audit_call`
// whether that is to be added even if there are no events. Returns whether it added any.
bool AddAuditEntries(AuditEntry call, bool audit_call, const std::vector<KeyEvent>& events,
                     size_t journal_offset, Keyspace& keyspace);

template <Command C>
AuditEntry DescribeForAudit(const C& command, const CommandInfo& info, std::string_view caller) {
  AuditEntry entry{
      .tier = info.role >= Role::kOperator ? AuditTier::kPrivileged : AuditTier::kWrite,
      .caller = std::string(caller),
      .action = std::string(info.name)};
  if constexpr (UsesAPrefix<C>) entry.prefix = command.prefix;
  if constexpr (requires { command.audited_key(); }) {
    entry.key = command.audited_key();
    entry.prefix.clear();
  } else if constexpr (!UsesAPrefix<C>) {
    ForEachKeyOf(command, [&](std::string_view /*field*/, std::string_view key) {
      if (entry.key.empty()) entry.key = key;
    });
  }
  if constexpr (requires { command.audited_member(); }) {
    entry.member = command.audited_member();
  } else if constexpr (requires { std::string_view(command.member); }) {
    entry.member = command.member;
  }
  if constexpr (requires { command.audit_detail(); }) entry.detail = command.audit_detail();
  return entry;
}

// As Execute. `audited` is false at first, and keeps the later slices of a call from adding to the
// trail again.
template <Command C>
absl::StatusOr<typename C::Result> ExecuteAudited(const C& command, Keyspace& keyspace,
                                                  std::string_view caller, bool& audited) {
  const CommandInfo info = InfoOf(command);
  const size_t journal_offset = keyspace.journal().buffer().size();
  const uint64_t changes = keyspace.changes();
  std::vector<KeyEvent> events;
  keyspace.set_events(&events);
  absl::StatusOr<typename C::Result> result = Execute(command, keyspace);
  keyspace.set_events(nullptr);

  const bool audit_call =
      !audited && result.ok() &&
      (info.auditing == Auditing::kAlways ||
       (info.auditing == Auditing::kIfChanged && keyspace.changes() != changes));
  if (audit_call || !events.empty()) {
    audited |= AddAuditEntries(DescribeForAudit(command, info, caller), audit_call, events,
                               journal_offset, keyspace);
  }
  return result;
}

// Newest first. An entry about the whole server has an empty prefix.
struct ListAuditEntries {
  static constexpr CommandInfo kInfo{"ListAuditEntries", Role::kOperator, Growth::kNone};
  struct Result {
    auto reply_fields() const { return std::tie(entries, next_page_token); }

    std::vector<AuditEntry> entries;
    std::string next_page_token;
  };

  absl::StatusOr<Result> Run(Keyspace& keyspace) const;

  std::string_view prefix;
  int64_t page_size = 0;
  std::string_view page_token;
  size_t reply_budget = kReplyBudgetBytes;
};

}  // namespace rung
