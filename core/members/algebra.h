// Intersections, unions and differences, for inputs of any type.
#pragma once

#include <cstdint>
#include <vector>

#include "core/set/score_source.h"

namespace rung {

// How a member's weighted scores become one. kCount sums the weights alone.
enum class Aggregate : uint8_t { kSum, kMin, kMax, kCount };

struct Operand {
  size_t size() const { return source ? source->member_count() : 0; }

  const ScoreSource* source = nullptr;  // Null for a missing key.
  double weight = 1;
};

// Each takes one operand or more, and costs no more than their total size. Results are in no
// particular order, never score NaN, and are views into the operands.
//
// Scores are folded from the smallest operand to the largest, so that sums round as Redis's do.
std::vector<ScoredMember> IntersectionOf(std::vector<Operand> operands, Aggregate aggregate);
std::vector<ScoredMember> UnionOf(std::vector<Operand> operands, Aggregate aggregate);
// The members that only the first operand has, with their scores there.
std::vector<ScoredMember> DifferenceOf(const std::vector<Operand>& operands);

// Stops as soon as it has counted `limit` members.
size_t CountIntersection(std::vector<Operand> operands, size_t limit);

}  // namespace rung
