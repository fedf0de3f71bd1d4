// What the keyspace does between commands: the census, and telling waiters.
#include "core/keyspace/keyspace.h"

namespace rung {
namespace {

// Freeing less than this costs less than handing it to another thread.
constexpr size_t kFreeInPlaceBytes = 64 << 10;
constexpr size_t kFreeInPlaceValues = 64;

}  // namespace

void Keyspace::Log(Value& value, const Row& row) {
  if (noting_footprint() && !value.dropped_) footprint_->NoteChange(value);
  Touch(value);
  ++value.changes_;
  ++changes_;
  // Even building the effect shows in a load.
  if (journal_.enabled()) journal_.Record({value.id_, row}, value.type_ == ValueType::kQueue);
}

void Keyspace::Touch(Value& value) {
  if (value.touched_) return;
  value.touched_ = true;
  ++work_;
  touched_.push_back({&value, value.encoding(), value.changes_});
  Count(value, -1);
}

void Keyspace::Count(const Value& value, int sign) {
  if (value.staged()) return;
  Census::OfType& totals = census_.of(value.type_);
  totals.keys[static_cast<int>(value.encoding())] += sign;
  totals.members += sign * static_cast<int64_t>(value.size());
  value.Count(census_, sign);
}

void Keyspace::Report(const Value& value) const {
  if (listener_) listener_(value.name());
}

void Keyspace::Settle() {
  if (touched_.empty()) return;
  for (const Touched& touched : touched_) {
    Value& value = *touched.value;
    if (!value.dropped_ && !value.staged() && value.vacant()) Drop(value);
  }
  SettleTouched();
}

void Keyspace::SettleTouched() {
  for (const auto& [value, old_encoding, old_changes] : touched_) {
    if (value->dropped_) continue;
    value->touched_ = false;
    if (value->staged()) {
      SetTimers(*value, {.steady = now_.steady + Staging::kPatience});
      continue;
    }
    Count(*value, 1);
    if (old_encoding == Encoding::kZiplist && value->encoding() != old_encoding) {
      ++census_.of(value->type_).conversions;
    }
    SetTimers(*value, value->NextDeadlines());
    if (value->changes_ != old_changes) Report(*value);
  }
  touched_.clear();

  if (dropped_.size() > kFreeInPlaceValues) {
    touched_.shrink_to_fit();
    Discard(std::exchange(dropped_, {}));
  }
  for (std::unique_ptr<Value>& value : dropped_) {
    if (value->bytes() > kFreeInPlaceBytes) Discard(std::move(value));
  }
  dropped_.clear();
}

}  // namespace rung
