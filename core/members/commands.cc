#include "core/members/commands.h"

#include <algorithm>
#include <random>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "core/container/string_table.h"
#include "core/keys/glob.h"
#include "core/set/set.h"
#include "core/sorted_set/sorted_set.h"

namespace rung {
namespace {

// Draws from the positions [0, size). Without repeats it is a Fisher-Yates shuffle that stores only
// the positions it has swapped, so a draw is O(1) however large the set.
class PositionPicker {
 public:
  PositionPicker(size_t size, bool allow_repeats) : left_(size), allow_repeats_(allow_repeats) {}

  bool exhausted() const { return left_ == 0; }

  size_t Next(std::mt19937_64& random) {
    const size_t slot = std::uniform_int_distribution<size_t>(0, left_ - 1)(random);
    if (allow_repeats_) return slot;
    const size_t position = PositionIn(slot);
    swapped_.insert_or_assign(slot, PositionIn(--left_));
    return position;
  }

 private:
  size_t PositionIn(size_t slot) const {
    const auto found = swapped_.find(slot);
    return found == swapped_.end() ? slot : found->second;
  }

  size_t left_;
  const bool allow_repeats_;
  absl::flat_hash_map<size_t, size_t> swapped_;
};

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
  RUNG_ASSIGN_OR_RETURN(const T* set, keyspace.Find<T>(key));
  return set ? set->size() : 0;
}

template <typename T>
auto FindMembers<T>::Run(Keyspace& keyspace) const -> absl::StatusOr<Result> {
  RUNG_ASSIGN_OR_RETURN(const T* set, keyspace.Find<T>(key));
  Result scores(members.size());
  for (size_t i = 0; set && i < members.size(); ++i) scores[i] = set->ScoreOf(members[i]);
  return scores;
}

template <typename T>
absl::StatusOr<size_t> RemoveMembers<T>::Run(Keyspace& keyspace) const {
  RUNG_ASSIGN_OR_RETURN(T * set, keyspace.Find<T>(key));
  if (set == nullptr) return 0;
  size_t removed = 0;
  for (const std::string_view member : members) removed += set->Erase(member);
  return removed;
}

template <typename T>
absl::StatusOr<MemberList> PickMembers<T>::Run(Keyspace& keyspace) const {
  RUNG_RETURN_IF_ERROR(CheckNotNegative("count", count));
  if (allow_repeats) RUNG_RETURN_IF_ERROR(CheckCount("the result", count, kMaxRepeatedPicks));
  RUNG_ASSIGN_OR_RETURN(const T* set, keyspace.Find<T>(key));

  absl::InlinedVector<ScoredMember, 1> picks;
  MemberBudget left(count, reply_budget);
  PositionPicker picker(set ? set->size() : 0, allow_repeats);
  while (left.Fits(0) && !picker.exhausted()) {
    const ScoredMember pick = set->At(picker.Next(keyspace.random()));
    if (!left.Take(pick.member)) break;
    picks.push_back(pick);
  }
  if (allow_repeats) {
    RUNG_RETURN_IF_ERROR(CheckBytes("the result", left.used_bytes(), kMaxRepeatedPickBytes));
  }
  MemberList result;
  for (const ScoredMember& pick : picks) result.Add(pick);
  return result;
}

template <typename T>
auto ScanMembers<T>::Run(Keyspace& keyspace) const -> absl::StatusOr<Result> {
  RUNG_RETURN_IF_ERROR(CheckBytes("pattern", pattern.size(), kMaxGlobBytes));
  RUNG_ASSIGN_OR_RETURN(const T* set, keyspace.Find<T>(key));
  Result result;
  if (set == nullptr) return result;

  MemberBudget left(page_size, reply_budget);
  size_t seen = 0;
  const auto visit = [&](std::string_view member, double score) {
    left.Take(member);
    if (GlobMatches(pattern, member)) result.members.Add({member, score});
    return ++seen < count && left.Fits(kMaxMemberBytes);
  };
  const bool paged_ziplist = set->encoding() == Encoding::kZiplist && page_size != kUnpaged;
  result.cursor = paged_ziplist ? ScanCopy(*set, cursor, visit) : set->Scan(cursor, visit);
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
