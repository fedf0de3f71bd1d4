#pragma once

#include <string_view>

#include "core/container/member_set.h"
#include "core/keyspace/value.h"

namespace rung {

// Distinct members, as in a Redis set.
class Set final : public Value {
 public:
  static constexpr ValueType kType = ValueType::kSet;

  Set(Keyspace& keyspace, ValueId id) : Value(keyspace, id, kType) {}

  const MemberSet& members() const { return members_; }

  // Each returns whether the set changed.
  bool Insert(std::string_view member);
  bool Erase(std::string_view member);

  size_t size() const override { return members_.size(); }
  size_t bytes() const override { return sizeof(*this) + members_.bytes(); }
  Encoding encoding() const override { return members_.encoding(); }
  absl::Status Apply(const Row& row) override;
  void Dump(Dumper& dump) const override;

 private:
  static constexpr Table kMembers = 0;  // Member -> nothing.

  MemberSet members_;
};

}  // namespace rung
