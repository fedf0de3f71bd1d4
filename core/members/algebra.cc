#include "core/members/algebra.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "core/members/tally.h"

namespace rung {
namespace {

double ZeroIfNan(double score) { return std::isnan(score) ? 0 : score; }

double Weighted(const Operand& operand, Aggregate aggregate, double score) {
  // Adding 0 turns a negative zero into zero.
  return operand.weight * (aggregate == Aggregate::kCount ? 1 : score) + 0.0;
}

// `next` may be NaN: that makes a sum 0, and leaves a minimum or a maximum alone.
double Fold(Aggregate aggregate, double total, double next) {
  if (aggregate == Aggregate::kMin) return next < total ? next : total;
  if (aggregate == Aggregate::kMax) return next > total ? next : total;
  return ZeroIfNan(total + next);
}

void SortBySize(std::vector<Operand>& operands) {
  std::stable_sort(operands.begin(), operands.end(),
                   [](const Operand& a, const Operand& b) { return a.size() < b.size(); });
}

// Adds the operand's members to the tally, and folds its scores into those that were there.
void Unite(const Operand& operand, Aggregate aggregate, Tally& tally) {
  if (operand.source == nullptr) return;
  const size_t first_new = tally.members().size();
  tally.Add(*operand.source, [&](size_t place, double score) {
    const double weighted = ZeroIfNan(Weighted(operand, aggregate, score));
    double& total = tally.members()[place].score;
    total = place >= first_new ? weighted : Fold(aggregate, total, weighted);
  });
}

// The members of the tally that exactly `wanted` of the later operands have.
std::vector<ScoredMember> SharedBy(size_t wanted, const std::vector<uint32_t>& sharers,
                                   Tally& tally) {
  std::vector<ScoredMember> members = std::move(tally.members());
  size_t kept = 0;
  for (size_t place = 0; place < members.size(); ++place) {
    if (sharers[place] == wanted) members[kept++] = members[place];
  }
  members.resize(kept);
  return members;
}

}  // namespace

std::vector<ScoredMember> UnionOf(std::vector<Operand> operands, Aggregate aggregate) {
  SortBySize(operands);
  Tally tally;
  for (const Operand& operand : operands) Unite(operand, aggregate, tally);
  return std::move(tally.members());
}

std::vector<ScoredMember> IntersectionOf(std::vector<Operand> operands, Aggregate aggregate) {
  SortBySize(operands);
  if (operands.front().size() == 0) return {};
  Tally tally;
  Unite(operands.front(), aggregate, tally);
  std::vector<uint32_t> sharers(tally.members().size());
  for (const Operand& other : std::span(operands).subspan(1)) {
    tally.ForEachShared(*other.source, [&](size_t place, double score) {
      // Unlike its unions, Redis's intersections fold a later infinity times 0 in as NaN.
      double& total = tally.members()[place].score;
      total = Fold(aggregate, total, Weighted(other, aggregate, score));
      ++sharers[place];
    });
  }
  return SharedBy(operands.size() - 1, sharers, tally);
}

std::vector<ScoredMember> DifferenceOf(const std::vector<Operand>& operands) {
  Tally tally;
  Unite({operands.front().source}, Aggregate::kSum, tally);
  std::vector<uint32_t> sharers(tally.members().size());
  for (const Operand& other : std::span(operands).subspan(1)) {
    if (other.source == nullptr) continue;
    tally.ForEachShared(*other.source, [&](size_t place, double /*score*/) { ++sharers[place]; });
  }
  return SharedBy(0, sharers, tally);
}

size_t CountIntersection(std::vector<Operand> operands, size_t limit) {
  SortBySize(operands);
  if (operands.front().size() == 0) return 0;
  size_t count = 0;
  operands.front().source->ForEachScore([&](std::string_view member, double /*score*/) {
    count += std::all_of(operands.begin() + 1, operands.end(), [&](const Operand& other) {
      return other.source->ScoreOf(member).has_value();
    });
    return count < limit;
  });
  return count;
}

}  // namespace rung
