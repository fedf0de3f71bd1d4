#include "core/sorted_set/sorted_scores.h"

#include <cassert>

#include "core/keyspace/keyspace.h"

namespace rung {
namespace {

double ScoreIn(const SortedScores::Layout& stored, const SortKey& key) {
  // Subtracting, unlike negating, never gives a negative zero.
  return stored.highest_first ? 0 - WordToScore(key[0]) : WordToScore(key[0]);
}

// Turns a rank into a position among the items, or a position into a rank.
size_t FlipRank(const SortedScores::Layout& stored, size_t index) {
  return stored.highest_first ? stored.items.size() - 1 - index : index;
}

}  // namespace

std::optional<double> SortedScores::ScoreOf(std::string_view member) const {
  const Layout stored = layout();
  const std::optional<SortKey> key = stored.items.Find(member);
  return key ? std::optional(ScoreIn(stored, *key)) : std::nullopt;
}

void SortedScores::ForEachScore(Visitor visit) const {
  Visit(0, member_count(), Direction::kForward, visit);
}

std::optional<SortedScores::Place> SortedScores::Locate(std::string_view member) const {
  const Layout stored = layout();
  const std::optional<Placement> found = stored.items.Locate(member);
  if (!found) return std::nullopt;
  return Place{FlipRank(stored, found->rank), ScoreIn(stored, found->key)};
}

ScoredMember SortedScores::At(size_t rank) const {
  const Layout stored = layout();
  const RankedItem item = stored.items.At(FlipRank(stored, rank));
  return {item.member, ScoreIn(stored, item.key)};
}

uint64_t SortedScores::Scan(uint64_t cursor, Visitor visit) const {
  const Layout stored = layout();
  return stored.items.Scan(cursor, [&](const RankedItem& item) {
    return visit(item.member, ScoreIn(stored, item.key));
  });
}

void SortedScores::Visit(size_t first, size_t count, Direction direction, Visitor visit) const {
  const Layout stored = layout();
  assert(first + count <= stored.items.size());
  if (stored.highest_first) {
    first = stored.items.size() - first - count;
    direction = direction == Direction::kForward ? Direction::kBackward : Direction::kForward;
  }
  stored.items.Visit(first, count, direction, [&](const RankedItem& item) {
    return visit(item.member, ScoreIn(stored, item.key));
  });
}

size_t SortedScores::CountBelow(double score, bool or_equal) const {
  const auto [items, highest_first, generation] = layout();
  const SortKey key{ScoreToWord(highest_first ? -score : score)};
  const size_t ahead =
      or_equal != highest_first ? items.CountThrough(key, 1) : items.CountBelow(key);
  return highest_first ? items.size() - ahead : ahead;
}

size_t SortedScores::CountBelow(const RankedItem& item, bool or_equal) const {
  const auto [items, highest_first, generation] = layout();
  const size_t ahead = or_equal != highest_first ? items.CountThrough(item.key, item.member)
                                                 : items.CountBelow(item.key, item.member);
  return highest_first ? items.size() - ahead : ahead;
}

absl::StatusOr<SortedScores*> FindSortedScores(Keyspace& keyspace, std::string_view key) {
  Value* value = keyspace.FindAny(key);
  if (value != nullptr && value->type() != ValueType::kSortedSet &&
      value->type() != ValueType::kBoard) {
    return WrongType(*value, "sorted set or board");
  }
  return static_cast<SortedScores*>(value);
}

}  // namespace rung
