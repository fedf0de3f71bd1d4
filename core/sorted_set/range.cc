#include "core/sorted_set/range.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_format.h"
#include "core/base/status.h"
#include "core/keyspace/keyspace.h"
#include "core/sorted_set/sorted_set.h"

namespace rung {
namespace {

RankSpan Resolve(const ByRank& range, const SortedScores& set) {
  const auto size = static_cast<int64_t>(set.member_count());
  const int64_t start = range.start < 0 ? range.start + size : range.start;
  const int64_t stop = range.stop < 0 ? range.stop + size : range.stop;
  return {static_cast<size_t>(std::clamp<int64_t>(start, 0, size)),
          static_cast<size_t>(std::clamp<int64_t>(stop, -1, size - 1) + 1)};
}

RankSpan Resolve(const ByScore& range, const SortedScores& set) {
  return {set.CountBelow(range.min.score, range.min.exclusive),
          set.CountBelow(range.max.score, !range.max.exclusive)};
}

// How many members are below the bound, or with `through`, below it or equal to it. All have `key`.
size_t CountByMember(const Ranked& members, const SortKey& key, const ByMember::Bound& bound,
                     bool through) {
  if (bound.kind == ByMember::kBelowAll) return 0;
  if (bound.kind == ByMember::kAboveAll) return members.size();
  return through ? members.CountThrough(key, bound.member) : members.CountBelow(key, bound.member);
}

bool IsWithin(const ByMember& range, std::string_view member) {
  const auto& [min, max] = range;
  if (min.kind == ByMember::kAboveAll || max.kind == ByMember::kBelowAll) return false;
  const bool past_min = min.kind == ByMember::kBelowAll || member > min.member ||
                        (min.kind == ByMember::kInclusive && member == min.member);
  return past_min && (max.kind == ByMember::kAboveAll || member < max.member ||
                      (max.kind == ByMember::kInclusive && member == max.member));
}

bool ScoresDiffer(const Ranked& members) {
  return !members.empty() && members.At(0).key != members.At(members.size() - 1).key;
}

RankSpan Resolve(const ByMember& range, const SortedScores& set) {
  const Ranked& members = set.layout().items;
  if (members.empty()) return {};
  if (!ScoresDiffer(members)) {
    const SortKey key = members.At(0).key;
    return {CountByMember(members, key, range.min, range.min.kind == ByMember::kExclusive),
            CountByMember(members, key, range.max, range.max.kind == ByMember::kInclusive)};
  }
  // The members may be in any order, so a search could take in some that are out of bounds.
  RankSpan run;
  members.Visit(0, members.size(), Direction::kForward, [&](const RankedItem& item) {
    const bool within = IsWithin(range, item.member);
    if (!within && run.size() > 0) return false;
    ++run.end;
    if (!within) run.begin = run.end;
    return true;
  });
  return run;
}

}  // namespace

absl::Status CheckScore(std::string_view field, double score) {
  if (!std::isnan(score)) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrFormat("%s is NaN; give a number", field));
}

absl::StatusOr<SortedScores*> FindForRange(Keyspace& keyspace, std::string_view key,
                                           const MemberRange& range) {
  if (std::holds_alternative<ByMember>(range)) {
    RUNG_ASSIGN_OR_RETURN(SortedSet * set, keyspace.Find<SortedSet>(key));
    if (set != nullptr && ScoresDiffer(set->members())) keyspace.CountWork(set->size());
    return set;
  }
  if (const auto* scores = std::get_if<ByScore>(&range)) {
    RUNG_RETURN_IF_ERROR(CheckScore("min", scores->min.score));
    RUNG_RETURN_IF_ERROR(CheckScore("max", scores->max.score));
  }
  return FindSortedScores(keyspace, key);
}

RankSpan RanksOf(const MemberRange& range, const SortedScores& set, Direction direction) {
  const RankSpan span = std::visit([&](const auto& by) { return Resolve(by, set); }, range);
  if (span.begin >= span.end) return {};
  if (direction == Direction::kForward || !std::holds_alternative<ByRank>(range)) return span;
  return {set.member_count() - span.end, set.member_count() - span.begin};
}

}  // namespace rung
