#include "core/sorted_set/range.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_format.h"
#include "core/base/status.h"

namespace rung {
namespace {

RankSpan Resolve(const ByRank& range, const Ranked& members) {
  const auto size = static_cast<int64_t>(members.size());
  const int64_t start = range.start < 0 ? range.start + size : range.start;
  const int64_t stop = range.stop < 0 ? range.stop + size : range.stop;
  return {static_cast<size_t>(std::clamp<int64_t>(start, 0, size)),
          static_cast<size_t>(std::clamp<int64_t>(stop, -1, size - 1) + 1)};
}

RankSpan Resolve(const ByScore& range, const Ranked& members) {
  const auto count = [&](double score, bool through) {
    const SortKey key = SortedSet::KeyOf(score);
    return through ? members.CountThrough(key, 1) : members.CountBelow(key);
  };
  return {count(range.min.score, range.min.exclusive),
          count(range.max.score, !range.max.exclusive)};
}

// How many members are below the bound, or with `through`, below it or equal to it.
size_t CountByMember(const Ranked& members, const ByMember::Bound& bound, bool through) {
  if (bound.kind == ByMember::kBelowAll || members.empty()) return 0;
  if (bound.kind == ByMember::kAboveAll) return members.size();
  if (const SortKey key = members.At(0).key; key == members.At(members.size() - 1).key) {
    return through ? members.CountThrough(key, bound.member)
                   : members.CountBelow(key, bound.member);
  }
  // The scores differ, so there is no one key to search under.
  RankSpan span{0, members.size()};
  while (span.size() > 0) {
    const size_t middle = span.begin + span.size() / 2;
    const std::string_view member = members.At(middle).member;
    const bool below = through ? member <= bound.member : member < bound.member;
    span = below ? RankSpan{middle + 1, span.end} : RankSpan{span.begin, middle};
  }
  return span.begin;
}

RankSpan Resolve(const ByMember& range, const Ranked& members) {
  return {CountByMember(members, range.min, range.min.kind == ByMember::kExclusive),
          CountByMember(members, range.max, range.max.kind == ByMember::kInclusive)};
}

}  // namespace

absl::Status CheckScore(std::string_view field, double score) {
  if (!std::isnan(score)) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrFormat("%s is NaN; give a number", field));
}

absl::Status CheckRange(const MemberRange& range) {
  const auto* scores = std::get_if<ByScore>(&range);
  if (scores == nullptr) return absl::OkStatus();
  RUNG_RETURN_IF_ERROR(CheckScore("min", scores->min.score));
  return CheckScore("max", scores->max.score);
}

RankSpan RanksOf(const MemberRange& range, const SortedSet& set, Direction direction) {
  const RankSpan span =
      std::visit([&](const auto& by) { return Resolve(by, set.members()); }, range);
  if (span.begin >= span.end) return {};
  if (direction == Direction::kForward || !std::holds_alternative<ByRank>(range)) return span;
  return {set.size() - span.end, set.size() - span.begin};
}

}  // namespace rung
