#pragma once

namespace rung::service {

enum class WireType { kVarint = 0, kFixed64 = 1, kSized = 2 };

// What precedes a field of a Protobuf message, as a varint.
constexpr int WireTag(int field, WireType type) { return field << 3 | static_cast<int>(type); }

}  // namespace rung::service
