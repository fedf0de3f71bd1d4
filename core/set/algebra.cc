#include "core/set/algebra.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"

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

void ForEachOf(const Operand& operand, ScoreSource::Visitor visit) {
  if (operand.source != nullptr) operand.source->ForEachScore(visit);
}

}  // namespace

std::vector<ScoredMember> IntersectionOf(std::vector<Operand> operands, Aggregate aggregate,
                                         size_t limit) {
  SortBySize(operands);
  std::vector<ScoredMember> result;
  ForEachOf(operands.front(), [&](std::string_view member, double score) {
    double total = ZeroIfNan(Weighted(operands.front(), aggregate, score));
    for (const Operand& other : std::span(operands).subspan(1)) {
      const std::optional<double> found = other.source->ScoreOf(member);
      if (!found) return true;
      // Unlike its unions, Redis's intersections fold a later infinity times 0 in as NaN.
      total = Fold(aggregate, total, Weighted(other, aggregate, *found));
    }
    result.push_back({member, total});
    return result.size() < limit;
  });
  return result;
}

std::vector<ScoredMember> UnionOf(std::vector<Operand> operands, Aggregate aggregate) {
  SortBySize(operands);
  std::vector<ScoredMember> result;
  absl::flat_hash_map<std::string_view, size_t> places(operands.back().size());
  for (const Operand& operand : operands) {
    ForEachOf(operand, [&](std::string_view member, double score) {
      const double weighted = ZeroIfNan(Weighted(operand, aggregate, score));
      const auto [place, is_new] = places.try_emplace(member, result.size());
      if (is_new) {
        result.push_back({member, weighted});
      } else {
        result[place->second].score = Fold(aggregate, result[place->second].score, weighted);
      }
      return true;
    });
  }
  return result;
}

std::vector<ScoredMember> DifferenceOf(const std::vector<Operand>& operands) {
  // Small operands are read once and large ones are asked, whichever is less work.
  absl::flat_hash_set<std::string_view> in_small;
  std::vector<const ScoreSource*> large;
  for (const Operand& other : std::span(operands).subspan(1)) {
    if (other.size() > operands.front().size() / 2) {
      large.push_back(other.source);
    } else {
      ForEachOf(other, [&](std::string_view member, double /*score*/) {
        in_small.insert(member);
        return true;
      });
    }
  }
  std::vector<ScoredMember> result;
  ForEachOf(operands.front(), [&](std::string_view member, double score) {
    const auto has_it = [&](const ScoreSource* other) {
      return other->ScoreOf(member).has_value();
    };
    if (!in_small.contains(member) && std::none_of(large.begin(), large.end(), has_it)) {
      result.push_back({member, score});
    }
    return true;
  });
  return result;
}

}  // namespace rung
