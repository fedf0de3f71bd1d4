#include "core/keyspace/audit_trail.h"

#include <chrono>

#include "core/base/bytes.h"

namespace rung {
namespace {

// An entry's time is at most this much after its request's.
constexpr Duration kMostTimeAhead = std::chrono::seconds(1);

std::string EncodeAuditEntry(const AuditEntry& entry) {
  ByteWriter out;
  out.Signed(entry.time.time_since_epoch().count()).Byte(static_cast<uint8_t>(entry.tier));
  out.Bytes(entry.caller).Bytes(entry.action).Bytes(entry.key).Bytes(entry.prefix);
  out.Bytes(entry.member).Bytes(entry.detail).Bytes(entry.deleted_type).Varint(entry.deleted_size);
  return out.str();
}

std::optional<AuditEntry> DecodeAuditEntry(std::string_view row) {
  ByteReader in(row);
  const auto text = [&] { return std::string(in.Bytes()); };
  AuditEntry entry{.time = WallTime(Duration(in.Signed())),
                   .tier = static_cast<AuditTier>(in.Byte()),
                   .caller = text(),
                   .action = text(),
                   .key = text(),
                   .prefix = text(),
                   .member = text(),
                   .detail = text(),
                   .deleted_type = text(),
                   .deleted_size = in.Varint()};
  if (!in.done() || entry.tier > AuditTier::kPrivileged) return std::nullopt;
  return entry;
}

}  // namespace

std::string_view AuditTrail::EffectsUntil(WallTime until, std::string_view effects, WallTime ran) {
  if (ran + kMostTimeAhead < until) return effects;
  Effect effect;
  for (ByteReader in(effects); !in.empty();) {
    const size_t start = effects.size() - ByteReader(in).Rest().size();
    if (!ReadEffect(in, effect)) break;
    if (effect.id != kRootId || !effect.row || effect.row->table != kAuditTable) continue;
    const WallTime time{Duration(ByteReader(effect.row->value.value_or("")).Signed())};
    if (time > until && time <= ran + kMostTimeAhead) return effects.substr(0, start);
  }
  return effects;
}

WallTime AuditTrail::NextTime(WallTime now) const {
  const bool at_this_instant = latest_time_ > now && latest_time_ < now + kMostTimeAhead;
  return (at_this_instant ? latest_time_ : now) + Duration(1);
}

void AuditTrail::Add(const AuditEntry& entry, size_t journal_offset) {
  const uint64_t number = rows_.empty() ? 1 : rows_.rbegin()->first + 1;
  const std::string row = EncodeAuditEntry(entry);
  if (journal_.enabled()) {
    std::string effect;
    AppendEffect({kRootId, Row{kAuditTable, ByteWriter().Varint(number).view(), row}}, effect);
    journal_.buffer().insert(journal_offset, effect);
  }
  Put(number, entry, row);
  if (listener_) listener_(entry);

  const auto tier = static_cast<size_t>(entry.tier);
  if (tiers_[tier].size() <= kMostEntries[tier]) return;
  const uint64_t oldest = *tiers_[tier].begin();
  journal_.Record({kRootId, Row{kAuditTable, ByteWriter().Varint(oldest).view()}});
  Erase(oldest);
}

bool AuditTrail::AllowRoutine(std::string_view kind, SteadyTime now) {
  Allowance& allowance = allowances_[absl::string_view(kind.data(), kind.size())];
  if (allowance.renewed_at + std::chrono::hours(1) <= now) {
    allowance = {now, kRoutineEntriesPerHour};
  }
  if (allowance.left == 0) return false;
  --allowance.left;
  return true;
}

void AuditTrail::EraseMember(std::string_view member, std::string_view prefix) {
  member = member.substr(0, AuditEntry::kMaxMemberBytes);
  for (auto& [number, row] : rows_) {
    if (row.find(member) == std::string::npos) continue;
    AuditEntry entry = DecodeAuditEntry(row).value();
    const std::string& scope = entry.key.empty() ? entry.prefix : entry.key;
    if (entry.member != member || !scope.starts_with(prefix)) continue;
    entry.member.clear();
    row = EncodeAuditEntry(entry);
    journal_.Record({kRootId, Row{kAuditTable, ByteWriter().Varint(number).view(), row}});
  }
}

void AuditTrail::VisitBefore(uint64_t before,
                             absl::FunctionRef<bool(uint64_t, AuditEntry)> visit) const {
  for (auto at = rows_.lower_bound(before); at != rows_.begin();) {
    --at;
    if (!visit(at->first, DecodeAuditEntry(at->second).value())) return;
  }
}

void AuditTrail::Clear() {
  rows_.clear();
  tiers_ = {};
}

void AuditTrail::Put(uint64_t number, const AuditEntry& entry, std::string_view row) {
  rows_[number] = row;
  tiers_[static_cast<size_t>(entry.tier)].insert(number);
  if (number == rows_.rbegin()->first) latest_time_ = entry.time;
}

void AuditTrail::Erase(uint64_t number) {
  rows_.erase(number);
  for (absl::btree_set<uint64_t>& tier : tiers_) tier.erase(number);
}

absl::Status AuditTrail::Apply(const Row& row) {
  const uint64_t number = ByteReader(row.key).Varint();
  if (!row.value) {
    Erase(number);
  } else if (const std::optional<AuditEntry> entry = DecodeAuditEntry(*row.value)) {
    Put(number, *entry, *row.value);
  } else {
    return absl::DataLossError("an entry of the audit trail is malformed");
  }
  return absl::OkStatus();
}

void AuditTrail::Dump(Dumper& dump, uint64_t part) const {
  dump.ByScan(part, *this, [&](uint64_t number, std::string_view row) {
    dump.Put(kAuditTable, ByteWriter().Varint(number).view(), row);
  });
}

uint64_t AuditTrail::Scan(uint64_t cursor,
                          absl::FunctionRef<bool(uint64_t, std::string_view)> visit) const {
  for (auto at = rows_.lower_bound(cursor); at != rows_.end(); ++at) {
    if (!visit(at->first, at->second)) return at->first + 1;
  }
  return 0;
}

}  // namespace rung
