#include <algorithm>
#include <new>

#include "absl/container/inlined_vector.h"
#include "absl/strings/str_format.h"
#include "core/base/bytes.h"
#include "core/board/value/board.h"
#include "core/container/prefetch.h"
#include "core/keyspace/keyspace.h"
#include "core/queue/tasks/queue.h"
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
  for (ByteReader in(effects); status.ok() && !in.empty();) status = ApplyWindow(in);
  // A value that looks vacant may have rows still to come. If not, its drop is in the log.
  SettleTouched();
  journal_.set_enabled(journalling);
  return status;
}

absl::Status Keyspace::ApplyWindow(ByteReader& in) {
  absl::InlinedVector<Effect, kPrefetchWindow> window;
  while (window.size() < kPrefetchWindow && !in.empty()) {
    if (!ReadEffect(in, window.emplace_back()))
      return absl::DataLossError("an effect is malformed");
  }
  return ApplyRows(window);
}

absl::Status Keyspace::ApplyRows(std::span<const Effect> effects) {
  PrefetchRows(effects);
  for (const Effect& effect : effects) RUNG_RETURN_IF_ERROR(Apply(effect));
  return absl::OkStatus();
}

Value* Keyspace::CreateStaged(ValueType type, Staging staging) {
  std::unique_ptr<Value> value = NewValue(type, *this, next_id_);
  if (value == nullptr) return nullptr;
  staged_[next_id_++] = std::move(staging);
  return &Add("", std::move(value));
}

void Keyspace::PrefetchRows(std::span<const Effect> effects) const {
  absl::InlinedVector<Ranked::Probe, kPrefetchWindow> probes;
  auto found = values_.end();
  for (const auto& [id, row] : effects) {
    if (found == values_.end() || found->first != id) found = values_.find(id);
    if (found == values_.end() || !row) continue;
    // In place, for the reason that ReadEffect gives.
    new (&probes.emplace_back()) Ranked::Probe(found->second->ProbeForRow(*row));
  }
  // A checkpoint's rows come in sort order, so each goes where the last one went.
  const auto by_word = [](const auto& a, const auto& b) { return a.new_word < b.new_word; };
  if (std::is_sorted(probes.begin(), probes.end(), by_word)) {
    for (Ranked::Probe& probe : probes) probe.new_word.reset();
  }
  Ranked::Prefetch(probes);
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
  if (row.table == kReceiptTable) return receipts_.Apply(row, now_);
  if (row.table == kClientTable || row.table == kRetiredClientTable) {
    return clients_.Apply(row, now_);
  }
  if (row.table == kAuditTable) return audit_trail_.Apply(row);
  if (row.table == kErasureTable) {
    erasures_.Apply(row);
    ClearCaches();
    return absl::OkStatus();
  }
  if (row.table == kDropAllTable) {
    DropAll();
    return absl::OkStatus();
  }
  for (RootTable* table : {&close_tasks_, &templates_, &bans_, &last_backup_}) {
    if (row.table != table->number()) continue;
    table->Apply(row);
    return absl::OkStatus();
  }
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
    if (row.value.value_or("").empty()) return value.Malformed(row);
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
