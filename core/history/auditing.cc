#include "core/history/auditing.h"

#include <algorithm>
#include <utility>

#include "core/base/bytes.h"
#include "core/base/page_token.h"

namespace rung {
namespace {

constexpr size_t kDefaultAuditPage = 100;
// A set this large has an allowance of its own, which the deletion of small ones cannot use up.
constexpr size_t kLargeSetMembers = 1'000;

bool IsRoutine(const KeyEvent& event) {
  const bool only_members = event.type == ValueType::kSet || event.type == ValueType::kSortedSet;
  return only_members || event.kind == KeyEvent::kTrimmed;
}

}  // namespace

bool AddAuditEntries(AuditEntry call, bool audit_call, const std::vector<KeyEvent>& events,
                     size_t journal_offset, Keyspace& keyspace) {
  AuditTrail& trail = keyspace.audit_trail();
  call.time = trail.NextTime(keyspace.now().wall);
  call.member.resize(std::min(call.member.size(), AuditEntry::kMaxMemberBytes));
  bool added = false;
  const auto add = [&](const AuditEntry& entry) {
    trail.Add(entry,
              std::exchange(added, true) ? keyspace.journal().buffer().size() : journal_offset);
  };

  for (const KeyEvent& event : events) {
    if (IsRoutine(event)) {
      if (audit_call) continue;
      ByteWriter kind;
      kind.Bytes(call.caller).Bytes(call.action).Byte(event.size >= kLargeSetMembers);
      if (!trail.AllowRoutine(kind.view(), keyspace.now().steady)) continue;
    }
    AuditEntry entry = call;
    entry.key = event.key;
    if (IsRoutine(event)) entry.tier = AuditTier::kRoutine;
    if (event.kind == KeyEvent::kDeleted) {
      entry.deleted_type = TypeName(event.type);
      entry.deleted_size = event.size;
    }
    add(entry);
  }
  if (audit_call && !added) add(call);
  return added;
}

absl::StatusOr<ListAuditEntries::Result> ListAuditEntries::Run(Keyspace& keyspace) const {
  RUNG_ASSIGN_OR_RETURN(const size_t count, PageSize("page_size", page_size, kDefaultAuditPage));
  const Listing listing("ListAuditEntries", prefix);
  RUNG_ASSIGN_OR_RETURN(const std::string position, listing.PositionOf(page_token));
  const uint64_t before = position.empty() ? UINT64_MAX : ByteReader(position).Varint();

  Result page;
  size_t bytes = 0;
  keyspace.audit_trail().VisitBefore(before, [&](uint64_t number, AuditEntry entry) {
    keyspace.CountWork(1);
    if (!(entry.key.empty() ? entry.prefix : entry.key).starts_with(prefix)) return true;
    if (page.entries.size() == count || (bytes >= reply_budget && !page.entries.empty())) {
      page.next_page_token = listing.TokenFor(ByteWriter().Varint(number + 1).view());
      return false;
    }
    bytes += ReplySize(page.entries.emplace_back(std::move(entry)));
    return true;
  });
  return page;
}

}  // namespace rung
