// Names and expiry. The rest is in settle.cc, timers.cc and replay.cc.
#include "core/keyspace/keyspace.h"

#include <tuple>

#include "absl/container/inlined_vector.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "core/base/limits.h"
#include "core/base/reason.h"
#include "core/keyspace/header_rows.h"

namespace rung {
namespace {

std::string InWords(std::string_view type_name) {
  return absl::StrReplaceAll(std::string(type_name), {{"_", " "}});
}

}  // namespace

absl::Status WrongType(const Value& value, std::string_view wanted) {
  return ErrorFor(Reason::kWrongType,
                  absl::StrFormat("\"%s\" is a %s, not a %s; use another name", value.name(),
                                  InWords(TypeName(value.type())), InWords(wanted)));
}

absl::Status Keyspace::CheckRoom(const Value& value) {
  if (value.size() < kMaxMembersPerKey) return absl::OkStatus();
  return ErrorFor(Reason::kKeyFull,
                  absl::StrFormat("\"%s\" has reached the limit of %d members for one key",
                                  value.name(), kMaxMembersPerKey));
}

Value* Keyspace::FindAny(std::string_view name) {
  Value** found = names_.Find(name);
  if (found == nullptr) return nullptr;
  Value* value = *found;
  return !(value->timed_ || value->expires_) || CatchUp(*value) ? value : nullptr;
}

Version Keyspace::VersionOf(std::string_view name) {
  const Value* value = FindAny(name);
  return value == nullptr ? Version{} : Version{value->id_, value->changes_, clears_};
}

void Keyspace::Prefetch(std::span<const Hint> hints) const {
  absl::InlinedVector<Ranked::Probe, kPrefetchWindow> probes;
  absl::InlinedVector<Ranked::Probe, kPrefetchWindow> derived_probes;
  const Value* const* value = nullptr;
  const Ranked* derived = nullptr;
  for (size_t i = 0; i < hints.size(); ++i) {
    if (i == 0 || !SameBytes(hints[i].key, hints[i - 1].key)) {
      value = names_.Find(hints[i].key);
      derived = value == nullptr ? nullptr : (*value)->derived_ranking();
    }
    if (value != nullptr) probes.push_back((*value)->ProbeFor(hints[i]));
    if (derived != nullptr) derived_probes.push_back({derived, hints[i].member});
  }
  Ranked::Prefetch(probes);
  if (!derived_probes.empty()) Ranked::Prefetch(derived_probes);
}

Value& Keyspace::Add(std::string_view name, std::unique_ptr<Value> owned) {
  Value& value = *owned;
  values_.emplace_hint(values_.end(), value.id(), std::move(owned));
  if (Value** holder = names_.Find(name)) Drop(**holder);
  Bind(value, name);
  Count(value, 1);
  if (noting_footprint()) footprint_->NoteCreation(value);
  Log(value, {kCreationTable, "", CreationRow(value.type_, name)});
  return value;
}

void Keyspace::Rename(Value& value, std::string_view name) {
  if (value.name() == name) return;
  if (Value** holder = names_.Find(name)) Drop(**holder);
  if (Listed(value.type_)) NoteEvent(KeyEvent::kRenamed, value);
  Log(value, {kNameTable, "", name});
  Unbind(value);
  Bind(value, name);
  if (noting_footprint()) footprint_->keys.emplace(name);
}

void Keyspace::Drop(Value& value) {
  if (noting_footprint()) footprint_->NoteChange(value);
  if (!value.vacant()) NoteEvent(KeyEvent::kDeleted, value);
  journal_.Record({value.id_});
  Touch(value);
  value.OnDrop();
  value.dropped_ = true;
  if (value.expires_) expiries_.Set(value.id_, WallTime::max());
  SetTimers(value, {});
  Unbind(value);
  const auto owner = values_.find(value.id_);
  dropped_.push_back(std::move(owner->second));
  values_.erase(owner);
}

void Keyspace::DropAll() {
  if (values_.empty()) return;
  if (noting_footprint()) footprint_->keys.emplace(kEveryKey);
  journal_.Record({kRootId, Row{kDropAllTable, "", ""}});
  // Only a queue with a lease out has anything to give back, and that one has a steady timer.
  timers_[static_cast<int>(ValueType::kQueue)].steady().ForEachId(
      [&](ValueId id) { values_.at(id)->OnDrop(); });
  touched_.clear();
  census_.ForgetValues();
  ClearCaches();
  staged_.clear();
  Discard(std::tuple(std::exchange(values_, {}), std::exchange(dropped_, {}),
                     std::exchange(names_, {}), std::exchange(listed_, {}),
                     std::exchange(expiries_, {}), std::exchange(timers_, {})));
  if (listener_) listener_(kEveryKey);
}

void Keyspace::Clear() {
  journal_.set_enabled(false);
  DropAll();
  Settle();
  Discard(receipts_.Clear());
  clients_.Clear();
  for (RootTable* table : {&close_tasks_, &templates_, &bans_, &last_backup_})
    Discard(table->Clear());
  audit_trail_.Clear();
  Discard(erasures_.Clear());
  ++clears_;
}

void Keyspace::Resume() {
  resumed_at_ = now_.steady;
  while (!staged_.empty()) Drop(*values_.at(staged_.begin()->first));
  Settle();
}

Value* Keyspace::FindStaged(ValueId id, std::string_view destination) {
  const auto found = staged_.find(id);
  if (found == staged_.end() || found->second.destination != destination) return nullptr;
  Touch(*values_.at(id));  // Renews its patience.
  return values_.at(id).get();
}

void Keyspace::NoteEvent(KeyEvent::Kind kind, const Value& value) {
  if (events_ == nullptr || value.staged()) return;
  if (value.expires_ && expiries_.Get(value.id_) <= now_.wall) return;  // That is time's doing.
  const bool repeated =
      !events_->empty() && events_->back().kind == kind && events_->back().key == value.name();
  if (!repeated) events_->push_back({kind, std::string(value.name()), value.type_, value.size()});
}

void Keyspace::Bind(Value& value, std::string_view name) {
  if (name.empty()) {
    staged_.try_emplace(value.id());
    return;
  }
  value.name_handle_ = names_.Insert(name).first;
  names_.value(value.name_handle_) = &value;
  if (Listed(value.type_)) listed_.emplace(value.type_, name);
}

void Keyspace::Unbind(Value& value) {
  if (value.staged()) {
    // A checkpoint may have written their rows since they were erased.
    if (!staged_.at(value.id()).erased_meanwhile.empty()) erasures_.CountAgain();
    staged_.erase(value.id());
    return;
  }
  Report(value);
  if (Listed(value.type_)) listed_.erase({value.type_, std::string(value.name())});
  const uint32_t handle = value.name_handle_;
  if (names_.EraseHandle(handle)) names_.value(handle)->name_handle_ = handle;
}

std::optional<WallTime> Keyspace::ExpiryOf(const Value& value) const {
  return value.expires_ ? std::optional(expiries_.Get(value.id_)) : std::nullopt;
}

void Keyspace::SetExpiry(Value& value, std::optional<WallTime> time) {
  if (time) {
    if (Listed(value.type_)) NoteEvent(KeyEvent::kTrimmed, value);
    Log(value, {kExpiryTable, "", ExpiryRow(*time)});
  } else {
    Log(value, {kExpiryTable, ""});
  }
  value.expires_ = time.has_value();
  expiries_.Set(value.id_, time.value_or(WallTime::max()));
}

uint64_t Keyspace::ScanNames(uint64_t cursor, MemberVisitor visit) const {
  return names_.Scan(cursor, [&](std::string_view name, const Value*) { return visit(name); });
}

std::vector<std::string> Keyspace::ListNames(ValueType type, std::string_view from,
                                             size_t limit) const {
  std::vector<std::string> names;
  for (auto at = listed_.lower_bound({type, std::string(from)});
       at != listed_.end() && at->first == type && names.size() < limit; ++at) {
    names.push_back(at->second);
  }
  return names;
}

}  // namespace rung
