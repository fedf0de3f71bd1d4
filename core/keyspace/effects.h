// Effects are how changes leave the engine: absolute statements about rows, which replay without
// knowing any business rule. A row is named by a value's id, one of that value's tables, and a key.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "core/base/bytes.h"

namespace rung {

// Never reused. Rows that belong to no value have the id kRootId.
using ValueId = uint64_t;
inline constexpr ValueId kRootId = 0;

// Each type numbers its own tables from 0, and stays below the ones that the keyspace keeps for
// every value. The numbers are part of the storage format.
using Table = uint8_t;
inline constexpr Table kCreationTable = 60;  // The type, then the first name.
inline constexpr Table kNameTable = 61;
inline constexpr Table kExpiryTable = 62;
// The root's tables.
inline constexpr Table kNextIdTable = 0;
inline constexpr Table kReceiptTable = 1;
inline constexpr Table kCloseTaskTable = 2;
inline constexpr Table kDropAllTable = 3;  // In the log only: a row here drops every value.
inline constexpr Table kClientTable = 4;
inline constexpr Table kRetiredClientTable = 5;
inline constexpr Table kTemplateTable = 6;
inline constexpr Table kBanTable = 7;
inline constexpr Table kAuditTable = 8;
inline constexpr Table kErasureTable = 9;
inline constexpr Table kLastBackupTable = 10;

struct Row {
  Table table;
  std::string_view key;
  std::optional<std::string_view> value;  // None: the row is erased.
};

struct Effect {
  ValueId id;
  std::optional<Row> row;  // None: the value is dropped, with all of its rows.
};

void AppendEffect(const Effect& effect, std::string& out);
// Fails for bytes that are no effect. It fills one in place, because copying it just after would
// stall the processor for a seventh of a restart.
bool ReadEffect(ByteReader& in, Effect& effect);
inline std::optional<Effect> ReadEffect(ByteReader& in) {
  Effect effect;
  return ReadEffect(in, effect) ? std::optional(effect) : std::nullopt;
}

// Collects the effects of commands until storage takes them. While it is off, it collects nothing.
class Journal {
 public:
  bool enabled() const { return enabled_; }
  void set_enabled(bool enabled) { enabled_ = enabled; }

  // A quick effect replays about as fast as a checkpoint's row loads, as those of the root all do.
  void Record(const Effect& effect, bool quick = false) {
    ++records_;
    if (!enabled_) return;
    const size_t start = buffer_.size();
    AppendEffect(effect, buffer_);
    if (quick || effect.id == kRootId) quick_bytes_ += buffer_.size() - start;
  }
  uint64_t records() const { return records_; }  // Even while it is off.
  // The size of the quick effects since the last call.
  size_t TakeQuickBytes() { return std::exchange(quick_bytes_, 0); }
  std::string& buffer() { return buffer_; }

 private:
  bool enabled_ = false;
  uint64_t records_ = 0;
  size_t quick_bytes_ = 0;
  std::string buffer_;
};

}  // namespace rung
