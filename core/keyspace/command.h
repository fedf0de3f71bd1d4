// A command is a plain struct that holds one rule of the product:
//
//   struct CountMembers {
//     static constexpr CommandInfo kInfo{"CountMembers", Role::kRead, Growth::kNone};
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
// It states what it can cost, or it does not compile:
//
//   Role and growth: kInfo, or `CommandInfo info() const` where the fields decide them.
//   Scope, as one of these, or as the first two together:
//     void ForEachKey(KeyVisitor) const    It names every key that it uses.
//     std::string_view prefix              It finds its keys among those that start with this.
//     static constexpr bool kWholeServer   It may use any key.
//   The size of its reply: the type of its Result; see reply_size.h.
//
// Where assertions are on, Execute checks every run against the role, the growth and the scope.
//
// A command of one of these kinds has further members:
//
//   Paged
//     size_t reply_budget
//         Lowered to the room left in the reply. Run takes no more than fits, but at least one
//         item.
//   Sliced
//     bool Continue(const Result&)
//         Moves the command's cursor on, and says whether to run it again.
//     bool in_batch
//         Set if no other request could run between its slices, for one that can stop early.
//   Traced
//     std::string_view traceparent
//         Set to the call's header of that name, which is unchecked input.
//   Waiting
//     bool Unsatisfied(const Result&) const
//         It is worth running again when one of its keys changes.
//     static constexpr Taker kTaker
//         If it waits to take something. Other waiters all hear of every change.
//     size_t takers
//         Set before a taker runs again: how many are in its line, so it can take a fair share.
//   Often batched
//     Hint hint() const
//         What to prefetch when the command is one of many.
#pragma once

#include <algorithm>
#include <cassert>
#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>

#include "absl/container/flat_hash_set.h"
#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/base/limits.h"
#include "core/keyspace/keyspace.h"
#include "core/keyspace/reply_size.h"

namespace rung {

// Each role may do what the ones before it may.
enum class Role : uint8_t { kRead, kWrite, kOperator, kAdmin };

// What a command does to the size of the data, which decides whether it runs on a full server.
enum class Growth : uint8_t {
  kNone,    // Adds no key or member, except what it does without if Keyspace::memory_is_short.
  kGrows,   // Refused.
  kDrains,  // Grows, but finishes a task. It runs until Keyspace::CheckOverdraft fails.
};

// When a command that succeeds goes into the audit trail; see core/history/auditing.h.
enum class Auditing : uint8_t { kKeyEvents, kIfChanged, kAlways };

struct CommandInfo {
  // A constructor, so that none of them can be left out.
  constexpr CommandInfo(std::string_view name, Role role, Growth growth)
      : CommandInfo(name, role, growth,
                    role >= Role::kOperator ? Auditing::kIfChanged : Auditing::kKeyEvents) {}
  constexpr CommandInfo(std::string_view name, Role role, Growth growth, Auditing auditing)
      : name(name), role(role), growth(growth), auditing(auditing) {}

  std::string_view name;
  Role role;
  Growth growth;
  Auditing auditing;
};

// Takers of a key are served first come, first served, and only while it has the type they want.
struct Taker {
  ValueType from;
  // Whether other requests may run before a long line has been served.
  bool served_in_slices;
};

// Takes the name of a field, for errors, and the key in it.
using KeyVisitor = absl::FunctionRef<void(std::string_view field, std::string_view key)>;

template <typename C>
concept NamesItsKeys = requires(const C& command, KeyVisitor visit) {
  command.ForEachKey(visit);
};
template <typename C>
concept UsesAPrefix = requires(const C& command) {
  std::string_view(command.prefix);
};
template <typename C>
concept UsesTheWholeServer = C::kWholeServer;

template <typename C>
concept Command = requires(const C& command, Keyspace& keyspace) {
  requires((NamesItsKeys<C> || UsesAPrefix<C>) != UsesTheWholeServer<C>);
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

template <Command C>
void ForEachKeyOf([[maybe_unused]] const C& command, [[maybe_unused]] KeyVisitor visit) {
  if constexpr (NamesItsKeys<C>) command.ForEachKey(visit);
}

// Whether all of these keys are within the command's scope.
template <Command C>
bool ScopeCovers(const C& command, absl::flat_hash_set<std::string> keys) {
  if constexpr (UsesAPrefix<C>) {
    absl::erase_if(keys, [&](auto& key) { return key.starts_with(command.prefix); });
  }
  ForEachKeyOf(command, [&](std::string_view /*field*/, std::string_view key) {
    keys.erase(std::string(key));
  });
  return keys.empty() || UsesTheWholeServer<C>;
}

template <Command C>
absl::StatusOr<typename C::Result> RunChecked(const C& command, Keyspace& keyspace) {
  if constexpr (kChecksFootprints) {
    Footprint footprint;
    keyspace.set_footprint(&footprint);
    absl::StatusOr<typename C::Result> result = command.Run(keyspace);
    keyspace.set_footprint(nullptr);
    assert((InfoOf(command).role != Role::kRead || footprint.keys.empty()) &&
           "a read changed a key");
    [[maybe_unused]] const bool may_grow =
        InfoOf(command).growth != Growth::kNone || footprint.checked_memory;
    assert((may_grow || !footprint.Grew()) && "undeclared growth");
    assert(ScopeCovers(command, footprint.keys) && "changed a key outside its scope");
    return result;
  } else {
    return command.Run(keyspace);
  }
}

// The one way to run a command: check its keys' names, run it, and settle.
template <Command C>
absl::StatusOr<typename C::Result> Execute(const C& command, Keyspace& keyspace) {
  absl::Status names;
  ForEachKeyOf(command, [&](std::string_view field, std::string_view key) {
    if (names.ok()) names = CheckKey(field, key);
  });
  absl::StatusOr<typename C::Result> result =
      names.ok() ? RunChecked(command, keyspace) : absl::StatusOr<typename C::Result>(names);
  keyspace.Settle();
  return result;
}

}  // namespace rung
