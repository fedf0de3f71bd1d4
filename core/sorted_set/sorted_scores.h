#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/container/ranked.h"
#include "core/set/score_source.h"

namespace rung {

// A member's new score, or an amount to add to it.
struct ScoreWrite {
  std::string_view member;
  double value = 0;
  bool increment = false;
};

// What the sorted-set commands work on: a sorted set, or the current season of a board.
//
// Ranks count from 0 at the lowest score. Equal scores keep the order in which they are stored, or
// its reverse if the highest score is stored first. Reads do not see a board's hidden members.
class SortedScores : public ScoreSource {
 public:
  // The first word of each item's key is that of its score, negated if `highest_first`.
  struct Layout {
    const Ranked& items;
    bool highest_first = false;
    // A key from one generation means nothing in another: after a new season, or a conversion.
    uint64_t generation = 0;
  };
  struct Place {
    size_t rank;
    double score;
  };

  virtual Layout layout() const = 0;

  size_t member_count() const final { return layout().items.size(); }
  std::optional<double> ScoreOf(std::string_view member) const final;
  void ForEachScore(Visitor visit) const final;
  std::optional<Place> Locate(std::string_view member) const;
  // As Ranked's.
  ScoredMember At(size_t rank) const;
  uint64_t Scan(uint64_t cursor, Visitor visit) const;
  // All of the ranks [first, first + count) must exist.
  void Visit(size_t first, size_t count, Direction direction, Visitor visit) const;
  // How many members have a lower score, or with `or_equal`, no higher one.
  size_t CountBelow(double score, bool or_equal) const;
  // The same for a place in the stored order, whether or not `item` is still there.
  size_t CountBelow(const RankedItem& item, bool or_equal) const;

  // The score that a write starts from. Unlike ScoreOf, it sees hidden members.
  virtual std::optional<double> StoredScoreOf(std::string_view member) const {
    return ScoreOf(member);
  }
  // The score that `write` would give a member that has `old`, or why it is refused. Changes
  // nothing.
  virtual absl::StatusOr<double> ScoreAfter(const ScoreWrite& write, std::optional<double> old) = 0;
  // Makes a write for which ScoreAfter gave `score`.
  virtual void Write(const ScoreWrite& write, double score) = 0;
  // Returns whether the member was there, hidden or not. `member` may be a view into this value.
  virtual bool Erase(std::string_view member) = 0;

 protected:
  using ScoreSource::ScoreSource;
};

// Null for a missing key. Fails for a set or a queue.
absl::StatusOr<SortedScores*> FindSortedScores(Keyspace& keyspace, std::string_view key);

}  // namespace rung
