// What the containers with two encodings have in common.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "core/container/sort_key.h"

namespace rung {

enum class Encoding : uint8_t { kZiplist, kBtree, kHashtable };
inline constexpr int kEncodingCount = 3;

constexpr std::string_view EncodingName(Encoding encoding) {
  constexpr std::string_view kNames[] = {"ziplist", "btree", "hashtable"};
  return kNames[static_cast<int>(encoding)];
}

// How much a container may hold and stay packed. Both limits are inclusive.
struct ZiplistLimits {
  // The most that the limits can be raised to. A whole ziplist then still fits one reply.
  static constexpr size_t kMostEntries = 4096;
  static constexpr size_t kMostValueBytes = 255;

  bool Allow(size_t entries, std::string_view member) const {
    return entries <= max_entries && member.size() <= max_value_bytes;
  }

  size_t max_entries = 128;
  size_t max_value_bytes = 64;
};

enum class Direction : uint8_t { kForward, kBackward };

// Visitors return whether they want more, and must not change the container.
using ItemVisitor = absl::FunctionRef<bool(const RankedItem&)>;
using MemberVisitor = absl::FunctionRef<bool(std::string_view)>;

// Gives another item on each call.
using ItemSource = absl::FunctionRef<RankedItem()>;

}  // namespace rung
