#include "core/members/commands.h"

#include <algorithm>
#include <type_traits>

#include "core/container/string_table.h"
#include "core/keys/glob.h"
#include "core/set/position_picker.h"
#include "core/set/set.h"
#include "core/sorted_set/sorted_set.h"

namespace rung {
namespace {

// The set, or the sorted set or board. Null for a missing key.
template <typename T>
auto FindCollection(Keyspace& keyspace, std::string_view key) {
  if constexpr (std::is_same_v<T, Set>) {
    return keyspace.Find<Set>(key);
  } else {
    return FindSortedScores(keyspace, key);
  }
}

// A ziplist can only be scanned whole. A copy in a table can stop anywhere, with cursors that stay
// right if the ziplist is converted between pages.
uint64_t ScanCopy(const ScoreSource& source, uint64_t cursor, ScoreSource::Visitor visit) {
  StringTable<double> copy;
  source.ForEachScore([&](std::string_view member, double score) {
    copy[member] = score;
    return true;
  });
  return copy.Scan(cursor, visit);
}

}  // namespace

template <typename T>
absl::StatusOr<size_t> CountMembers<T>::Run(Keyspace& keyspace) const {
  RUNG_ASSIGN_OR_RETURN(const auto* set, FindCollection<T>(keyspace, key));
  return set ? set->member_count() : 0;
}

template <typename T>
auto FindMembers<T>::Run(Keyspace& keyspace) const -> absl::StatusOr<Result> {
  RUNG_ASSIGN_OR_RETURN(const auto* set, FindCollection<T>(keyspace, key));
  Result scores(members.size());
  for (size_t i = 0; set && i < members.size(); ++i) scores[i] = set->ScoreOf(members[i]);
  return scores;
}

template <typename T>
absl::StatusOr<size_t> RemoveMembers<T>::Run(Keyspace& keyspace) const {
  RUNG_ASSIGN_OR_RETURN(auto* set, FindCollection<T>(keyspace, key));
  if (set == nullptr) return 0;
  size_t removed = 0;
  for (const std::string_view member : members) removed += set->Erase(member);
  return removed;
}

template <typename T>
absl::StatusOr<MemberList> PickMembers<T>::Run(Keyspace& keyspace) const {
  RUNG_RETURN_IF_ERROR(CheckNotNegative("count", count));
  if (allow_repeats) RUNG_RETURN_IF_ERROR(CheckCount("the result", count, kMaxRepeatedPicks));
  RUNG_ASSIGN_OR_RETURN(const auto* set, FindCollection<T>(keyspace, key));
  if (set == nullptr || set->member_count() == 0) return MemberList();

  const size_t wanted = allow_repeats ? count : std::min<size_t>(count, set->member_count());
  MemberCollector picks(keyspace, wanted, reply_budget);
  PositionPicker picker(set->member_count(), allow_repeats);
  for (size_t i = 0; i < wanted; ++i) {
    if (!picks.Add(set->At(picker.Next(keyspace.random())))) break;
    if (!allow_repeats) continue;
    RUNG_RETURN_IF_ERROR(CheckBytes("the result", picks.used_bytes(), kMaxRepeatedPickBytes));
  }
  return picks.Finish();
}

template <typename T>
auto ScanMembers<T>::Run(Keyspace& keyspace) const -> absl::StatusOr<Result> {
  RUNG_RETURN_IF_ERROR(CheckBytes("pattern", pattern.size(), kMaxGlobBytes));
  RUNG_ASSIGN_OR_RETURN(const auto* set, FindCollection<T>(keyspace, key));
  Result result;
  if (set == nullptr) return result;

  MemberBudget left(page_size, reply_budget);
  ReplyMemory memory(keyspace);
  size_t seen = 0;
  const auto visit = [&](std::string_view member, double score) {
    left.Take(member);
    if (GlobMatches(pattern, member)) result.members.Add({member, score});
    return ++seen < count && left.Fits(kMaxMemberBytes) && memory.Allows(ReplySize(result.members));
  };
  const bool paged_ziplist = set->encoding() == Encoding::kZiplist && page_size != kUnpaged;
  result.cursor = paged_ziplist ? ScanCopy(*set, cursor, visit) : set->Scan(cursor, visit);
  keyspace.CountWork(seen);
  RUNG_RETURN_IF_ERROR(memory.status());
  return result;
}

template struct CountMembers<Set>;
template struct CountMembers<SortedSet>;
template struct FindMembers<Set>;
template struct FindMembers<SortedSet>;
template struct RemoveMembers<Set>;
template struct RemoveMembers<SortedSet>;
template struct PickMembers<Set>;
template struct PickMembers<SortedSet>;
template struct ScanMembers<Set>;
template struct ScanMembers<SortedSet>;

}  // namespace rung
