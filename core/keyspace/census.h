#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "core/container/encoding.h"

namespace rung {

// The numbers are part of the storage format.
enum class ValueType : uint8_t { kSet = 0, kSortedSet = 1, kBoard = 2, kQueue = 3 };
inline constexpr int kValueTypeCount = 4;

constexpr std::string_view TypeName(ValueType type) {
  constexpr std::string_view kNames[] = {"set", "sorted_set", "board", "queue"};
  return kNames[static_cast<int>(type)];
}

// Running totals over the keyspace, so that reporting them costs the same at any size.
struct Census {
  struct OfType {
    int64_t keys[kEncodingCount] = {};
    int64_t members = 0;
    int64_t conversions = 0;  // Out of a ziplist, since the process started.
  };
  struct Tasks {
    int64_t pending = 0;
    int64_t leased = 0;
    int64_t dead = 0;
    // Since the process started.
    int64_t retries = 0;
    int64_t dead_letters = 0;
    int64_t expired = 0;
  };

  OfType& of(ValueType type) { return types[static_cast<int>(type)]; }
  const OfType& of(ValueType type) const { return types[static_cast<int>(type)]; }
  // Every value is gone. What has happened since the process started still has.
  void ForgetValues() {
    Census empty{.tasks = {.retries = tasks.retries,
                           .dead_letters = tasks.dead_letters,
                           .expired = tasks.expired}};
    for (int i = 0; i < kValueTypeCount; ++i) empty.types[i].conversions = types[i].conversions;
    *this = empty;
  }

  OfType types[kValueTypeCount];
  Tasks tasks;
  // Memory that tasks will take when they are first delivered, which cannot be refused. Unlike the
  // rest, this is right in the middle of a command too.
  size_t reserved_bytes = 0;
  int64_t blocked_boards = 0;  // Those with a season whose close task cannot be scheduled.
};

}  // namespace rung
