// Brings one key back from its effects, which KeyPicker has picked out of the log or a backup.
//
// They are applied to a staged value (keyspace/staging.h), a slice at a time, and the last step
// gives that its name. So others see all of the key or none, and there is no second copy.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <variant>

#include "core/keyspace/command.h"

namespace rung {

// admin.proto describes each field.
struct RestoredKey {
  auto reply_fields() const {
    return std::tie(key, type, size, erased_members, close_queue, close_queue_paused);
  }

  std::string key;
  std::string_view type;
  size_t size = 0;
  size_t erased_members = 0;
  std::string close_queue;
  bool close_queue_paused = false;
};

// Takes one piece of the effects. With none, it only checks that the restore may go on. Any failure
// in Run drops the staged value.
struct RestoreKey {
  struct Result {
    auto reply_fields() const { return std::tie(staged, restored); }

    ValueId staged = kRootId;
    size_t bytes_taken = 0;
    std::optional<RestoredKey> restored;
  };

  CommandInfo info() const {
    if (cancel) return {"RestoreKey", Role::kOperator, Growth::kNone, Auditing::kKeyEvents};
    return {"RestoreKey", Role::kOperator, Growth::kGrows,
            publishes() ? Auditing::kIfChanged : Auditing::kKeyEvents};
  }
  void ForEachKey(KeyVisitor visit) const {
    visit("key", key);
    visit("destination", name());
  }
  absl::StatusOr<Result> Run(Keyspace& keyspace) const;
  bool Continue(const Result& result) {
    staged = result.staged;
    effects.remove_prefix(result.bytes_taken);
    return !cancel && !result.restored && (last || !effects.empty());
  }
  std::string_view audited_key() const { return name(); }
  std::string audit_detail() const;

  std::string_view name() const { return destination.empty() ? key : destination; }
  bool publishes() const { return last && effects.empty(); }

  std::string_view key;
  std::string_view destination;  // Empty: the same.
  WallTime moment;
  ValueId staged = kRootId;  // From the first piece's result.
  std::string_view effects;
  bool last = false;
  bool cancel = false;
  std::string_view prefix;  // Narrowed to the caller's, which a board's close queue must be within.
};

}  // namespace rung
