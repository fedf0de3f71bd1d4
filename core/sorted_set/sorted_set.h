#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "core/container/ranked.h"
#include "core/keyspace/value.h"
#include "core/sorted_set/sorted_scores.h"

namespace rung {

// Members ordered by score, lowest first, and then by their bytes, as in a Redis sorted set.
class SortedSet final : public SortedScores {
 public:
  static constexpr ValueType kType = ValueType::kSortedSet;

  static SortKey KeyOf(double score) { return {ScoreToWord(score)}; }

  SortedSet(Keyspace& keyspace, ValueId id) : SortedScores(keyspace, id, kType) {}

  const Ranked& members() const { return members_; }

  // Returns the member's rank. The score must not be NaN.
  size_t Put(std::string_view member, double score);
  // Fills a new sorted set with distinct members, which had best be in order.
  void Load(std::span<const ScoredMember> members);

  Layout layout() const override { return {members_}; }
  absl::StatusOr<double> ScoreAfter(const ScoreWrite& write, std::optional<double> old) override;
  void Write(const ScoreWrite& write, double score) override { Put(write.member, score); }
  bool Erase(std::string_view member) override;

  size_t size() const override { return members_.size(); }
  size_t bytes() const override { return sizeof(*this) + members_.bytes(); }
  Encoding encoding() const override { return members_.encoding(); }
  Ranked::Probe ProbeForRow(const Row& row) const override;
  absl::Status Apply(const Row& row) override;
  void Dump(Dumper& dump) const override;
  Ranked::Probe ProbeFor(const Hint& hint) const override;
  std::optional<std::string_view> MemberOf(const Row& row) const override {
    return row.table == kScores ? std::optional(row.key) : std::nullopt;
  }
  bool ForgetMember(std::string_view member) override { return Erase(member); }
  size_t BytesReservedBy(const Row& row) override {
    return row.table == kSize ? IndexBytesForSize(row) : 0;
  }

 private:
  static constexpr Table kScores = 0;  // Member -> the word of its score.
  static constexpr Table kSize = 1;    // In checkpoints only: how many scores follow.

  void LogScore(std::string_view member, double score);

  Ranked members_{1};
};

}  // namespace rung
