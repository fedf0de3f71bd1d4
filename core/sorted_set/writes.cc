// The commands that add to a sorted set or take from it.
#include <cmath>

#include "absl/container/inlined_vector.h"
#include "core/container/prefetch.h"
#include "core/sorted_set/commands.h"

namespace rung {
namespace {

// Null if the key is missing and the condition would add nothing to it.
absl::StatusOr<SortedSet*> FindForWrite(Keyspace& keyspace, std::string_view key,
                                        const Condition& condition) {
  RUNG_RETURN_IF_ERROR(condition.Check());
  return condition.if_present ? keyspace.Find<SortedSet>(key)
                              : keyspace.FindOrCreate<SortedSet>(key);
}

void PrefetchPuts(const SortedSet& set, absl::Span<const ScoredMember> members) {
  if (members.size() < 2) return;  // There are no misses to overlap.
  absl::InlinedVector<Ranked::Probe, kPrefetchWindow> probes;
  for (const auto& [member, score] : members) {
    probes.push_back(set.ProbeFor({.member = member, .score = score}));
  }
  Ranked::Prefetch(probes);
}

}  // namespace

absl::StatusOr<SortedSetAdd::Result> SortedSetAdd::Run(Keyspace& keyspace) const {
  for (const auto& [member, score] : members) {
    RUNG_RETURN_IF_ERROR(CheckBytes("member", member.size(), kMaxMemberBytes));
    RUNG_RETURN_IF_ERROR(CheckScore("score", score));
  }
  RUNG_ASSIGN_OR_RETURN(SortedSet * set, FindForWrite(keyspace, key, condition));
  Result result;
  if (set == nullptr) return result;
  for (size_t i = 0; i < members.size(); ++i) {
    if (i % kPrefetchWindow == 0) PrefetchPuts(*set, members.subspan(i, kPrefetchWindow));
    const auto& [member, score] = members[i];
    const std::optional<double> old = set->ScoreOf(member);
    if (!condition.AllowsPresence(old.has_value())) continue;
    if (old && (*old == score || !condition.AllowsChange(*old, score))) continue;
    set->Put(member, score);
    ++(old ? result.updated : result.added);
  }
  return result;
}

absl::StatusOr<SortedSetIncrement::Result> SortedSetIncrement::Run(Keyspace& keyspace) const {
  RUNG_RETURN_IF_ERROR(CheckBytes("member", member.size(), kMaxMemberBytes));
  RUNG_RETURN_IF_ERROR(CheckScore("amount", amount));
  RUNG_ASSIGN_OR_RETURN(SortedSet * set, FindForWrite(keyspace, key, condition));
  if (set == nullptr) return Result();

  const std::optional<double> old = set->ScoreOf(member);
  if (!condition.AllowsPresence(old.has_value())) return Result();
  const double score = old.value_or(0) + amount;
  if (std::isnan(score)) {
    return absl::OutOfRangeError("resulting score is not a number (NaN)");
  }
  if (old && !condition.AllowsChange(*old, score)) return Result();
  if (old != score) set->Put(member, score);
  return score;
}

absl::StatusOr<size_t> SortedSetRemoveRange::Run(Keyspace& keyspace) const {
  RUNG_RETURN_IF_ERROR(CheckRange(range));
  RUNG_ASSIGN_OR_RETURN(SortedSet * set, keyspace.Find<SortedSet>(key));
  if (set == nullptr) return 0;
  const RankSpan span = RanksOf(range, *set);
  if (span.size() == set->size()) {
    keyspace.Drop(*set);
  } else {
    for (size_t rank = span.end; rank > span.begin; --rank) set->Erase(set->At(rank - 1).member);
  }
  return span.size();
}

absl::StatusOr<SortedSetPop::Result> SortedSetPop::Run(Keyspace& keyspace) const {
  if (keys.empty()) return absl::InvalidArgumentError("keys is empty; give at least one");
  RUNG_RETURN_IF_ERROR(CheckNotNegative("count", count));
  SortedSet* set = nullptr;
  for (size_t i = 0; set == nullptr && i < keys.size(); ++i) {
    RUNG_ASSIGN_OR_RETURN(set, keyspace.Find<SortedSet>(keys[i]));
  }
  Result result;
  MemberBudget left(count, reply_budget);
  while (set && set->size() > 0 && left.Fits(0)) {
    const ScoredMember item = set->At(max ? set->size() - 1 : 0);
    if (!left.Take(item.member)) break;
    result.members.Add(item);
    set->Erase(item.member);
  }
  if (!result.members.empty()) result.key = set->name();
  return result;
}

}  // namespace rung
