#pragma once

#include <optional>
#include <string_view>

#include "core/container/member_set.h"
#include "core/keyspace/value.h"
#include "core/set/score_source.h"

namespace rung {

// Distinct members, as in a Redis set.
class Set final : public ScoreSource {
 public:
  static constexpr ValueType kType = ValueType::kSet;

  Set(Keyspace& keyspace, ValueId id) : ScoreSource(keyspace, id, kType) {}

  const MemberSet& members() const { return members_; }
  // As MemberSet's.
  ScoredMember At(size_t position) const { return {members_.At(position), kScore}; }
  uint64_t Scan(uint64_t cursor, Visitor visit) const;

  // Each returns whether the set changed.
  bool Insert(std::string_view member);
  bool Erase(std::string_view member);

  size_t member_count() const override { return size(); }
  std::optional<double> ScoreOf(std::string_view member) const override;
  void ForEachScore(Visitor visit) const override;

  size_t size() const override { return members_.size(); }
  size_t bytes() const override { return sizeof(*this) + members_.bytes(); }
  Encoding encoding() const override { return members_.encoding(); }
  absl::Status Apply(const Row& row) override;
  void Dump(Dumper& dump) const override;
  std::optional<std::string_view> MemberOf(const Row& row) const override { return row.key; }
  bool ForgetMember(std::string_view member) override { return Erase(member); }

 private:
  static constexpr Table kMembers = 0;  // Member -> nothing.
  static constexpr double kScore = 1;

  MemberSet members_;
};

}  // namespace rung
