#include "absl/strings/str_format.h"
#include "core/base/bytes.h"
#include "core/board/board.h"
#include "core/keyspace/keyspace.h"
#include "core/queue/queue.h"
#include "core/set/set.h"
#include "core/sorted_set/sorted_set.h"

namespace rung {
namespace {

std::unique_ptr<Value> NewValue(ValueType type, Keyspace& keyspace, ValueId id) {
  switch (type) {
    case ValueType::kSet:
      return std::make_unique<Set>(keyspace, id);
    case ValueType::kSortedSet:
      return std::make_unique<SortedSet>(keyspace, id);
    case ValueType::kBoard:
      return std::make_unique<Board>(keyspace, id);
    case ValueType::kQueue:
      return std::make_unique<Queue>(keyspace, id);
    default:
      return nullptr;
  }
}

}  // namespace

absl::Status Keyspace::Replay(std::string_view effects) {
  const bool journalling = journal_.enabled();
  journal_.set_enabled(false);
  absl::Status status;
  for (ByteReader in(effects); status.ok() && !in.empty();) {
    const std::optional<Effect> effect = ReadEffect(in);
    status = effect ? Apply(*effect) : absl::DataLossError("an effect is malformed");
  }
  // A value that looks vacant may have rows still to come. If not, its drop is in the log.
  SettleTouched();
  journal_.set_enabled(journalling);
  return status;
}

absl::Status Keyspace::Apply(const Effect& effect) {
  if (effect.id == kRootId && effect.row) return ApplyToRoot(*effect.row);
  next_id_ = std::max(next_id_, effect.id + 1);
  const auto found = values_.find(effect.id);
  if (effect.row && effect.row->table == kCreationTable) {
    return found == values_.end() ? ApplyCreation(effect.id, *effect.row) : absl::OkStatus();
  }
  // The checkpoint being loaded has yet to reach this value, and will show it as it is by then.
  if (found == values_.end()) return absl::OkStatus();
  if (effect.row) return ApplyToValue(*found->second, *effect.row);
  Drop(*found->second);
  return absl::OkStatus();
}

absl::Status Keyspace::ApplyToRoot(const Row& row) {
  if (row.table == kReceiptTable) return receipts_.Apply(row);
  ByteReader in(row.value.value_or(""));
  next_id_ = std::max(next_id_, in.Varint());
  if (row.table == kNextIdTable && in.done()) return absl::OkStatus();
  return absl::DataLossError(absl::StrFormat("a row in root table %d is malformed", row.table));
}

absl::Status Keyspace::ApplyCreation(ValueId id, const Row& row) {
  ByteReader in(row.value.value_or(""));
  std::unique_ptr<Value> value = NewValue(static_cast<ValueType>(in.Byte()), *this, id);
  if (value == nullptr || !in.ok()) {
    return absl::DataLossError(absl::StrFormat("value %d has an unknown type", id));
  }
  Add(in.Rest(), std::move(value));
  return absl::OkStatus();
}

absl::Status Keyspace::ApplyToValue(Value& value, const Row& row) {
  if (row.table == kNameTable) {
    if (!row.value) return value.Malformed(row);
    Rename(value, *row.value);
  } else if (row.table == kExpiryTable) {
    ByteReader in(row.value.value_or(""));
    const WallTime time{Duration(in.Signed())};
    if (row.value && !in.done()) return value.Malformed(row);
    SetExpiry(value, row.value ? std::optional(time) : std::nullopt);
  } else {
    return value.Apply(row);
  }
  return absl::OkStatus();
}

}  // namespace rung
