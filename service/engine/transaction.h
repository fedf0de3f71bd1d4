// Optimistic transactions. Watching and unwatching are commands, so they keep their order among the
// other operations of a request, and share its commit.
#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "core/keyspace/command.h"
#include "service/engine/operation.h"

namespace rung::service {

using WatchedKeys = absl::flat_hash_map<std::string, Version>;

struct WatchKeys {
  static constexpr CommandInfo kInfo{"WatchKeys", Role::kRead, Growth::kNone};
  static constexpr size_t kMaxKeys = 10'000;
  using Result = bool;

  void ForEachKey(KeyVisitor visit) const {
    for (const std::string_view key : keys) visit("keys", key);
  }
  absl::StatusOr<Result> Run(Keyspace& keyspace) const {
    RUNG_RETURN_IF_ERROR(
        CheckCount("the list of watched keys", watched->size() + keys.size(), kMaxKeys));
    for (const std::string_view key : keys) {
      watched->try_emplace(std::string(key), keyspace.VersionOf(key));
    }
    return true;
  }

  std::span<const std::string_view> keys;
  WatchedKeys* watched;
};

// The result is whether every watched key was still as it had been.
struct EndWatch {
  static constexpr CommandInfo kInfo{"EndWatch", Role::kRead, Growth::kNone};
  using Result = bool;

  // It looks only at the keys that WatchKeys named.
  void ForEachKey(KeyVisitor /*visit*/) const {}
  absl::StatusOr<Result> Run(Keyspace& keyspace) const {
    return std::ranges::all_of(std::exchange(*watched, {}), [&](const auto& key) {
      return keyspace.VersionOf(key.first) == key.second;
    });
  }

  WatchedKeys* watched;
};

// The operation that guards a transaction. Its members are the operations right after it in the
// request whose `transaction` points to it. They are never split between requests.
//
// It always ends the watch. Its result is false if a watched key has changed, and an error if the
// engine would not admit one of the members. In both cases no member runs, and each gets Aborted.
class Transaction : public Bound<EndWatch> {
 public:
  explicit Transaction(WatchedKeys& watched) : Bound(EndWatch{&watched}) {}

  bool proceeds() const { return result.ok() && *result; }
};

}  // namespace rung::service
