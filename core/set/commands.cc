#include "core/set/commands.h"

#include <random>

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
  MemberList members;
  if (set == nullptr) return members;
  members.Reserve(set->size());
  set->ForEachScore([&](std::string_view member, double score) {
    members.Add({member, score});
    return true;
  });
  return members;
}

absl::StatusOr<MemberList> SetPop::Run(Keyspace& keyspace) const {
  RUNG_RETURN_IF_ERROR(CheckNotNegative("count", count));
  RUNG_ASSIGN_OR_RETURN(Set * set, keyspace.Find<Set>(key));
  MemberList popped;
  MemberBudget left(count, reply_budget);
  while (set && set->size() > 0 && left.Fits(0)) {
    std::uniform_int_distribution<size_t> positions(0, set->size() - 1);
    const ScoredMember pick = set->At(positions(keyspace.random()));
    if (!left.Take(pick.member)) break;
    popped.Add(pick);
    set->Erase(pick.member);
  }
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
