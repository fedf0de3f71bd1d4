// What time does to the keyspace: expiries, the timers of values, and forgetting request ids.
#include <algorithm>
#include <chrono>
#include <utility>

#include "core/keyspace/keyspace.h"

namespace rung {
namespace {

// The timers of each type of value are a kind, numbered as the type is. These two follow.
constexpr int kExpiryTimers = kValueTypeCount;
constexpr int kReceiptTimers = kValueTypeCount + 1;
constexpr int kTimerKinds = kValueTypeCount + 2;

// How far an expiry is put off, each time that it finds its value with work to finish.
constexpr std::chrono::seconds kExpiryDelay{1};

}  // namespace

void Keyspace::SetTimers(Value& value, const Deadlines& deadlines) {
  const bool timed = deadlines != Deadlines{};
  if (!timed && !value.timed_) return;
  value.timed_ = timed;
  timers_[static_cast<int>(value.type_)].Set(value.id_, deadlines);
}

Deadlines Keyspace::NextDeadlines() const {
  if (passive_) return {};
  Deadlines next{expiries_.earliest(), std::min(receipts_.next_expiry(), clients_.next_expiry())};
  for (const Timers& timers : timers_) next = Earliest(next, timers.earliest());
  return next;
}

bool Keyspace::RunTimer() {
  if (!NextDeadlines().ReachedBy(now_)) return false;
  while (!RunTimerOfKind(std::exchange(next_timer_kind_, (next_timer_kind_ + 1) % kTimerKinds))) {
  }
  return true;
}

bool Keyspace::RunTimerOfKind(int kind) {
  if (kind == kReceiptTimers) {
    const bool due = std::min(receipts_.next_expiry(), clients_.next_expiry()) <= now_.steady;
    clients_.Expire(now_.steady);
    receipts_.Expire(now_.steady);
    return due;
  }
  const std::optional<ValueId> due =
      kind == kExpiryTimers ? expiries_.DueBy(now_.wall) : timers_[kind].DueBy(now_);
  if (!due) return false;
  Value& value = *values_.at(*due);
  if (value.staged()) {
    Drop(value);
  } else {
    Touch(value);
    value.OnTimer();
    if (CatchUp(value)) Report(value);
  }
  Settle();
  return true;
}

bool Keyspace::CatchUp(Value& value) {
  const TimeWork time_work(*this);
  const WallTime expiry = ExpiryOf(value).value_or(WallTime::max());
  const bool overdue = expiry <= now_.wall;
  if (overdue && !value.OwesWorkDueBy(expiry)) {
    if (!passive_) Drop(value);
    return false;
  }
  if (passive_) return true;
  if (overdue) SetExpiry(value, now_.wall + kExpiryDelay);
  value.CatchUp();
  return true;
}

}  // namespace rung
