// The commands that add to a sorted set or take from it.
#include <algorithm>

#include "absl/container/inlined_vector.h"
#include "core/container/prefetch.h"
#include "core/sorted_set/commands.h"

namespace rung {
namespace {

// Null if the key is missing and the condition would add nothing to it.
absl::StatusOr<SortedScores*> FindForWrite(Keyspace& keyspace, std::string_view key,
                                           const Condition& condition) {
  RUNG_RETURN_IF_ERROR(condition.Check());
  RUNG_ASSIGN_OR_RETURN(SortedScores * set, FindSortedScores(keyspace, key));
  if (condition.if_present) return set;
  if (set == nullptr) return &keyspace.Create<SortedSet>(key);
  RUNG_RETURN_IF_ERROR(Keyspace::CheckRoom(*set));
  return set;
}

void PrefetchPuts(const SortedScores& set, absl::Span<const ScoredMember> members) {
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
  RUNG_ASSIGN_OR_RETURN(SortedScores * set, FindForWrite(keyspace, key, condition));
  Result result;
  if (set == nullptr) return result;
  for (const auto& [member, score] : members) {
    RUNG_RETURN_IF_ERROR(set->ScoreAfter({member, score}, std::nullopt).status());
  }
  for (size_t i = 0; i < members.size(); ++i) {
    if (i % kPrefetchWindow == 0) PrefetchPuts(*set, members.subspan(i, kPrefetchWindow));
    const auto& [member, score] = members[i];
    const std::optional<double> old = set->StoredScoreOf(member);
    if (!condition.AllowsPresence(old.has_value())) continue;
    if (old && (*old == score || !condition.AllowsChange(*old, score))) continue;
    set->Write({member, score}, score);
    ++(old ? result.updated : result.added);
  }
  return result;
}

absl::StatusOr<SortedSetIncrement::Result> SortedSetIncrement::Run(Keyspace& keyspace) const {
  RUNG_RETURN_IF_ERROR(CheckBytes("member", member.size(), kMaxMemberBytes));
  RUNG_RETURN_IF_ERROR(CheckScore("amount", amount));
  RUNG_ASSIGN_OR_RETURN(SortedScores * set, FindForWrite(keyspace, key, condition));
  if (set == nullptr) return Result();

  const std::optional<double> old = set->StoredScoreOf(member);
  if (!condition.AllowsPresence(old.has_value())) return Result();
  const ScoreWrite write{.member = member, .value = amount, .increment = true};
  RUNG_ASSIGN_OR_RETURN(const double score, set->ScoreAfter(write, old));
  if (old && !condition.AllowsChange(*old, score)) return Result();
  if (old != score) set->Write(write, score);
  return score;
}

absl::StatusOr<size_t> SortedSetRemoveRange::Run(Keyspace& keyspace) const {
  RUNG_ASSIGN_OR_RETURN(SortedScores * set, FindForRange(keyspace, key, range));
  if (set == nullptr) return 0;
  const RankSpan span = RanksOf(range, *set);
  // A board has more to it than its members.
  if (set->type() == SortedSet::kType && span.size() == set->size()) {
    keyspace.Drop(*set);
  } else {
    keyspace.CountWork(span.size());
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
  if (set == nullptr || count == 0) return Result();
  const size_t wanted = std::min<size_t>(count, set->size());
  MemberCollector popped(keyspace, wanted, reply_budget);
  set->Visit(max ? set->size() - wanted : 0, wanted,
             max ? Direction::kBackward : Direction::kForward,
             [&](std::string_view member, double score) {
               return popped.Add({member, score});
             });
  RUNG_ASSIGN_OR_RETURN(MemberList members, popped.Finish());
  for (const ScoredMember item : members) set->Erase(item.member);
  return Result{std::string(set->name()), std::move(members)};
}

}  // namespace rung
