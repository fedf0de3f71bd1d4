// A command is a plain struct that holds one rule of the product:
//
//   struct CountMembers {
//     static constexpr CommandInfo kInfo{"CountMembers", Role::kRead};
//     using Result = size_t;
//
//     void ForEachKey(KeyVisitor visit) const { visit("key", key); }
//     absl::StatusOr<Result> Run(Keyspace& keyspace) const;
//
//     std::string_view key;
//   };
//
// Its views point into the request. Its result owns its data, because replies are encoded after the
// lock is released. Run checks everything before it changes anything: nothing rolls back.
//
// Optional members:
//
//   CommandInfo info() const
//       In place of kInfo, where the fields decide the role.
//   Hint hint() const
//       What to prefetch when the command is one of many.
//   size_t ReplyBytes(const Result&) const
//       No less than a reply with this result takes, for a result that can pass kSmallReplyBytes.
//   size_t reply_budget
//       Lowered to the room left in the reply. Run takes no more than fits, but at least one item.
//   bool Unsatisfied(const Result&) const
//       For a command that can wait: it is worth running again when one of its keys changes.
//   static constexpr ValueType kTakesFrom
//       For one that waits to take something: such waiters are served first come, first served,
//       and only while the key has this type. Other waiters all hear of every change.
//   size_t takers
//       Set before such a waiter runs again: how many are in its line, so it can take a fair share.
//   bool Continue(const Result&)
//       For work done in slices: moves the command's cursor on, and says whether to run it again.
#pragma once

#include <concepts>
#include <cstdint>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/base/limits.h"
#include "core/keyspace/keyspace.h"

namespace rung {

// Each role may do what the ones before it may.
enum class Role : uint8_t { kRead, kWrite, kAdmin };

// What a command does to the size of the data, which decides whether it runs on a full server.
enum class Growth : uint8_t {
  kNone,
  kGrows,   // Refused.
  kDrains,  // It grows the data but finishes a task, so it runs while Keyspace::CheckOverdraft
            // does.
};

struct CommandInfo {
  std::string_view name;
  Role role;
  Growth growth = Growth::kNone;
};

inline constexpr size_t kSmallReplyBytes = 64;

// Takes the name of a field, for errors, and the key in it.
using KeyVisitor = absl::FunctionRef<void(std::string_view field, std::string_view key)>;

template <typename C>
concept Command = requires(const C& command, Keyspace& keyspace, KeyVisitor visit) {
  command.ForEachKey(visit);
  { command.Run(keyspace) } -> std::same_as<absl::StatusOr<typename C::Result>>;
};

template <Command C>
CommandInfo InfoOf(const C& command) {
  if constexpr (requires { command.info(); }) {
    return command.info();
  } else {
    return C::kInfo;
  }
}

// The one way to run a command: check its keys' names, run it, and settle.
template <Command C>
absl::StatusOr<typename C::Result> Execute(const C& command, Keyspace& keyspace) {
  absl::Status names;
  command.ForEachKey([&](std::string_view field, std::string_view key) {
    if (names.ok()) names = CheckKey(field, key);
  });
  absl::StatusOr<typename C::Result> result =
      names.ok() ? command.Run(keyspace) : absl::StatusOr<typename C::Result>(names);
  keyspace.Settle();
  return result;
}

}  // namespace rung
