#include "core/members/combine.h"

#include <algorithm>
#include <cmath>
#include <type_traits>
#include <vector>

#include "absl/strings/str_format.h"
#include "core/keys/commands.h"
#include "core/members/member_order.h"
#include "core/set/set.h"
#include "core/sorted_set/sorted_set.h"

namespace rung {
namespace {

template <typename T>
absl::Status CheckOptions(const Combine<T>& command) {
  const auto& weights = command.weights;
  if (command.keys.empty()) return absl::InvalidArgumentError("keys is empty; give at least one");
  if (!weights.empty() && weights.size() != command.keys.size()) {
    return absl::InvalidArgumentError(
        absl::StrFormat("weights has %d items; give one for each of the %d keys", weights.size(),
                        command.keys.size()));
  }
  if (std::any_of(weights.begin(), weights.end(), [](double w) { return std::isnan(w); })) {
    return absl::InvalidArgumentError("weights has a NaN; give numbers");
  }
  if (command.count_only && command.destination) {
    return absl::InvalidArgumentError("count_only cannot be combined with destination");
  }
  if (command.count_limit != 0 && !command.count_only) {
    return absl::InvalidArgumentError("count_limit needs count_only");
  }
  return CheckNotNegative("count_limit", command.count_limit);
}

template <typename T>
absl::StatusOr<const ScoreSource*> FindSource(Keyspace& keyspace, std::string_view key) {
  if constexpr (std::is_same_v<T, Set>) return keyspace.Find<Set>(key);
  const Value* value = keyspace.FindAny(key);
  const auto* source = dynamic_cast<const ScoreSource*>(value);
  if (value != nullptr && source == nullptr) return WrongType(*value, "sorted set, set or board");
  return source;
}

template <typename T>
absl::StatusOr<std::vector<Operand>> FindOperands(const Combine<T>& command, Keyspace& keyspace) {
  std::vector<Operand> operands(command.keys.size());
  for (size_t i = 0; i < operands.size(); ++i) {
    RUNG_ASSIGN_OR_RETURN(operands[i].source, FindSource<T>(keyspace, command.keys[i]));
    if (!command.weights.empty()) operands[i].weight = command.weights[i];
  }
  return operands;
}

template <typename T>
std::vector<ScoredMember> Gather(const Combine<T>& command, std::vector<Operand> operands) {
  // The minimum keeps every score of a set at 1, so that its members are listed by bytes alone.
  const Aggregate aggregate = std::is_same_v<T, Set> ? Aggregate::kMin : command.aggregate;
  if (command.combination == Combination::kUnion) return UnionOf(std::move(operands), aggregate);
  if (command.combination == Combination::kDifference) return DifferenceOf(operands);
  return IntersectionOf(std::move(operands), aggregate);
}

void Fill(Set& set, std::vector<ScoredMember>& members) {
  for (const ScoredMember& item : members) set.Insert(item.member);
}

void Fill(SortedSet& set, std::vector<ScoredMember>& members) {
  SortInListingOrder(members);
  set.Load(members);
}

template <typename T>
absl::Status Store(std::vector<ScoredMember>& members, std::string_view key, Keyspace& keyspace) {
  RUNG_RETURN_IF_ERROR(CheckCount("the result", members.size(), kMaxMembersPerKey));
  RUNG_RETURN_IF_ERROR(ClearDestination(keyspace, key, T::kType));
  if (!members.empty()) Fill(keyspace.Create<T>(key), members);
  return absl::OkStatus();
}

template <typename T>
void List(std::vector<ScoredMember>& members, const Combine<T>& command, MemberPage& page) {
  if (const std::optional<MemberBookmark>& after = command.after) {
    std::erase_if(members, [&](const ScoredMember& item) {
      return !kInListingOrder({after->member, after->score}, item);
    });
  }
  MemberBudget left(command.page_size, command.reply_budget);
  const auto page_end = members.begin() + std::min(members.size(), command.page_size);
  if (std::is_same_v<T, SortedSet> || command.page_size != kUnpaged) {
    std::nth_element(members.begin(), page_end, members.end(), kInListingOrder);
    SortInListingOrder({members.begin(), page_end});
  }
  page.members.Reserve(page_end - members.begin());
  ScoredMember last;
  for (const ScoredMember& item : members) {
    if (!left.Take(item.member)) {
      page.next = {last.score, std::string(last.member)};
      break;
    }
    page.members.Add(last = item);
  }
}

}  // namespace

template <typename T>
absl::StatusOr<MemberPage> Combine<T>::Run(Keyspace& keyspace) const {
  RUNG_RETURN_IF_ERROR(CheckOptions(*this));
  RUNG_ASSIGN_OR_RETURN(std::vector<Operand> operands, FindOperands(*this, keyspace));
  if (count_limit > 0 && combination == Combination::kIntersection) {
    return MemberPage{.count = CountIntersection(std::move(operands), count_limit)};
  }
  std::vector<ScoredMember> members = Gather(*this, std::move(operands));
  MemberPage page{.count = members.size()};
  if (destination) {
    RUNG_RETURN_IF_ERROR(Store<T>(members, *destination, keyspace));
  } else if (!count_only) {
    List(members, *this, page);
  }
  return page;
}

template struct Combine<Set>;
template struct Combine<SortedSet>;

}  // namespace rung
