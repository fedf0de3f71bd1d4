// Commands on keys of any type.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <variant>
#include <vector>

#include "absl/types/span.h"
#include "core/keys/condition.h"
#include "core/keyspace/command.h"

namespace rung {

struct KeyDescription {
  struct Expiry {
    WallTime time;
    Duration remaining;
  };

  ValueType type;
  Encoding encoding;
  size_t size;
  size_t bytes;
  std::optional<Expiry> expiry;
};

// TYPE, the TTL family, OBJECT ENCODING and MEMORY USAGE.
struct DescribeKey {
  static constexpr CommandInfo kInfo{"DescribeKey", Role::kRead, Growth::kNone};
  using Result = std::optional<KeyDescription>;

  void ForEachKey(KeyVisitor visit) const { visit("key", key); }
  absl::StatusOr<Result> Run(Keyspace& keyspace) const;

  std::string_view key;
};

// SCAN and KEYS. Cursors are those of StringTable::Scan.
struct ScanKeys {
  static constexpr CommandInfo kInfo{"ScanKeys", Role::kRead, Growth::kNone};
  struct Key {
    auto reply_fields() const { return std::tie(name, description); }

    std::string name;
    KeyDescription description;
  };
  struct Result {
    auto reply_fields() const { return std::tie(keys, cursor); }

    std::vector<Key> keys;
    uint64_t cursor = 0;
  };

  absl::StatusOr<Result> Run(Keyspace& keyspace) const;

  uint64_t cursor = 0;
  size_t count = SIZE_MAX;  // How many keys to look at, whether or not they match.
  std::string_view pattern = "*";
  std::optional<ValueType> type;
  std::string_view prefix;
};

// DBSIZE.
struct CountAllKeys {
  static constexpr CommandInfo kInfo{"CountAllKeys", Role::kRead, Growth::kNone};
  static constexpr bool kWholeServer = true;
  using Result = size_t;

  absl::StatusOr<Result> Run(Keyspace& keyspace) const { return keyspace.size(); }
};

// EXISTS. A key that is named twice counts twice.
struct CountKeys {
  static constexpr CommandInfo kInfo{"CountKeys", Role::kRead, Growth::kNone};
  using Result = size_t;

  void ForEachKey(KeyVisitor visit) const {
    for (const std::string_view key : keys) visit("keys", key);
  }
  absl::StatusOr<Result> Run(Keyspace& keyspace) const;

  absl::Span<const std::string_view> keys;
};

// DEL and UNLINK. The result is how many keys existed.
struct DeleteKeys {
  static constexpr CommandInfo kInfo{"DeleteKeys", Role::kWrite, Growth::kNone};
  using Result = size_t;

  void ForEachKey(KeyVisitor visit) const {
    for (const std::string_view key : keys) visit("keys", key);
  }
  absl::StatusOr<Result> Run(Keyspace& keyspace) const;

  absl::Span<const std::string_view> keys;
};

// FLUSHALL. The result is how many keys there were.
struct DeleteAllKeys {
  static constexpr CommandInfo kInfo{"DeleteAllKeys", Role::kAdmin, Growth::kNone};
  static constexpr bool kWholeServer = true;
  using Result = size_t;

  absl::StatusOr<Result> Run(Keyspace& keyspace) const;
};

// The EXPIRE family and PERSIST. A time that has passed deletes the key. The result is whether
// anything changed.
struct ExpireKey {
  static constexpr CommandInfo kInfo{"ExpireKey", Role::kWrite, Growth::kNone};
  using Result = bool;
  struct Never {};

  void ForEachKey(KeyVisitor visit) const { visit("key", key); }
  absl::StatusOr<Result> Run(Keyspace& keyspace) const;

  std::string_view key;
  std::variant<Never, WallTime, Duration> expiry;
  Condition condition;
};

// RENAME and RENAMENX. The result is false if `replace` is off and the destination exists.
// Otherwise ClearDestination says what may be replaced.
struct RenameKey {
  static constexpr CommandInfo kInfo{"RenameKey", Role::kWrite, Growth::kNone};
  using Result = bool;

  void ForEachKey(KeyVisitor visit) const {
    visit("key", key);
    visit("destination", destination);
  }
  absl::StatusOr<Result> Run(Keyspace& keyspace) const;
  std::string audit_detail() const { return std::string(key) + " to " + std::string(destination); }

  std::string_view key;
  std::string_view destination;
  bool replace = true;
};

// Makes way for a value of type `incoming`, by deleting the set or sorted set that `key` holds.
// Boards and queues hold more than members, so they are refused, unless a board replaces a board.
// A dropped value stays readable until the keyspace settles, so it may be the command's input.
absl::Status ClearDestination(Keyspace& keyspace, std::string_view key, ValueType incoming);

}  // namespace rung
