#include "core/set/commands.h"

#include <algorithm>

#include "core/set/position_picker.h"

namespace rung {

absl::StatusOr<size_t> SetAdd::Run(Keyspace& keyspace) const {
  for (const std::string_view member : members) {
    RUNG_RETURN_IF_ERROR(CheckBytes("member", member.size(), kMaxMemberBytes));
  }
  RUNG_ASSIGN_OR_RETURN(Set * set, keyspace.FindOrCreate<Set>(key));
  size_t added = 0;
  for (const std::string_view member : members) added += set->Insert(member);
  return added;
}

absl::StatusOr<MemberList> SetMembers::Run(Keyspace& keyspace) const {
  RUNG_ASSIGN_OR_RETURN(const Set* set, keyspace.Find<Set>(key));
  if (set == nullptr) return MemberList();
  MemberCollector members(keyspace, set->size(), SIZE_MAX);
  set->ForEachScore([&](std::string_view member, double score) {
    return members.Add({member, score});
  });
  return members.Finish();
}

absl::StatusOr<MemberList> SetPop::Run(Keyspace& keyspace) const {
  RUNG_RETURN_IF_ERROR(CheckNotNegative("count", count));
  RUNG_ASSIGN_OR_RETURN(Set * set, keyspace.Find<Set>(key));
  if (set == nullptr) return MemberList();
  const size_t wanted = std::min<size_t>(count, set->size());
  MemberCollector picks(keyspace, wanted, reply_budget);
  PositionPicker picker(set->size(), /*allow_repeats=*/false);
  for (size_t i = 0; i < wanted; ++i) {
    if (!picks.Add(set->At(picker.Next(keyspace.random())))) break;
  }
  RUNG_ASSIGN_OR_RETURN(MemberList popped, picks.Finish());
  for (const ScoredMember item : popped) set->Erase(item.member);
  return popped;
}

absl::StatusOr<bool> SetMove::Run(Keyspace& keyspace) const {
  RUNG_ASSIGN_OR_RETURN(Set * from, keyspace.Find<Set>(source));
  // As in Redis, the destination's type goes unchecked when there is no source.
  if (from == nullptr) return false;
  RUNG_RETURN_IF_ERROR(keyspace.Find<Set>(destination).status());
  if (!from->members().Contains(member)) return false;
  RUNG_ASSIGN_OR_RETURN(Set * to, keyspace.FindOrCreate<Set>(destination));
  if (to != from) {
    from->Erase(member);
    to->Insert(member);
  }
  return true;
}

}  // namespace rung
