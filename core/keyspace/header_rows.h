// The rows that the keyspace keeps for every value.
#pragma once

#include <string>
#include <string_view>

#include "core/base/bytes.h"
#include "core/base/time.h"
#include "core/keyspace/census.h"

namespace rung {

inline std::string CreationRow(ValueType type, std::string_view name) {
  return ByteWriter().Byte(static_cast<uint8_t>(type)).Raw(name).str();
}

inline std::string ExpiryRow(WallTime time) {
  return ByteWriter().Signed(time.time_since_epoch().count()).str();
}

}  // namespace rung
