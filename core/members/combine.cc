#include "core/members/combine.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "absl/strings/str_format.h"
#include "core/base/bytes.h"
#include "core/base/page_token.h"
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

// The most members that are held at once on the way to the result.
size_t MostGathered(Combination combination, const std::vector<Operand>& operands) {
  if (combination == Combination::kDifference) return operands.front().size();
  if (combination == Combination::kIntersection) {
    return std::ranges::min(operands, {}, &Operand::size).size();
  }
  size_t total = 0;
  for (const Operand& operand : operands) total += operand.size();
  return total;
}

size_t MostReads(Combination combination, const std::vector<Operand>& operands) {
  const size_t gathered = MostGathered(combination, operands);
  size_t reads = 0;
  for (const Operand& operand : operands) reads += std::min(operand.size(), gathered);
  return reads;
}

absl::Status CheckPagedReads(Combination combination, const std::vector<Operand>& operands) {
  const size_t reads = MostReads(combination, operands);
  if (reads <= kMaxPagedCombineReads) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrFormat(
      "listing this would read %d members; the limit is %d. Give a destination, and list that",
      reads, kMaxPagedCombineReads));
}

template <typename T>
absl::StatusOr<std::vector<ScoredMember>> Gather(const Combine<T>& command,
                                                 std::vector<Operand> operands,
                                                 Keyspace& keyspace) {
  keyspace.CountWork(MostReads(command.combination, operands));
  // A member's place in the tally, and then in the sort.
  constexpr size_t kWorkingBytes = 80;
  RUNG_RETURN_IF_ERROR(
      CheckMemoryForResult(keyspace, kWorkingBytes * MostGathered(command.combination, operands)));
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
  size_t bytes = 0;
  for (const ScoredMember& item : members) bytes += BytesToStore(item.member);
  RUNG_RETURN_IF_ERROR(CheckMemoryForResult(keyspace, bytes));
  RUNG_RETURN_IF_ERROR(ClearDestination(keyspace, key, T::kType));
  if (!members.empty()) Fill(keyspace.Create<T>(key), members);
  return absl::OkStatus();
}

// All that decides what the command lists.
template <typename T>
std::string QueryOf(const Combine<T>& command) {
  ByteWriter out;
  out.Byte(static_cast<uint8_t>(T::kType)).Byte(static_cast<uint8_t>(command.combination));
  out.Byte(static_cast<uint8_t>(command.aggregate)).Varint(command.keys.size());
  for (const std::string_view key : command.keys) out.Bytes(key);
  for (const double weight : command.weights) out.Fixed64(ScoreToWord(weight));
  return out.str();
}

// A result in listing order that owns its members' bytes, and so outlives changes to its inputs.
struct KeptMembers {
  std::vector<ScoredMember> members;
  std::string names;
};

void KeepForLaterPages(const std::vector<ScoredMember>& members, const std::string& query,
                       Keyspace& keyspace) {
  size_t name_bytes = 0;
  for (const ScoredMember& item : members) name_bytes += item.member.size();
  const size_t bytes = name_bytes + members.size() * sizeof(ScoredMember);
  // Writers must not be refused for the sake of what can be computed again.
  if (!keyspace.CheckMemoryFor(2 * (keyspace.results().bytes() + bytes)).ok()) return;

  auto kept = std::make_shared<KeptMembers>(KeptMembers{members, std::string(name_bytes, '\0')});
  char* at = kept->names.data();
  for (ScoredMember& item : kept->members) {
    item.member = {at, item.member.copy(at, item.member.size())};
    at += item.member.size();
  }
  keyspace.results().Put(query, std::move(kept), bytes, keyspace.now().steady);
}

absl::StatusOr<MemberList> Collect(std::span<const ScoredMember> members, size_t page_size,
                                   size_t reply_budget, const Keyspace& keyspace) {
  MemberCollector listed(keyspace, std::min(members.size(), page_size), reply_budget);
  for (const ScoredMember& item : members) {
    if (!listed.Add(item)) break;
  }
  return listed.Finish();
}

// A position is the last member of the page before, with its score. So it also fits a result that
// was computed later, or on another node.
template <typename T>
absl::StatusOr<MemberPage> PageOf(std::span<const ScoredMember> sorted, const Combine<T>& command,
                                  const Listing& listing, std::string_view position,
                                  const Keyspace& keyspace) {
  MemberPage page{.count = sorted.size()};
  if (!position.empty()) {
    ByteReader in(position);
    const double score = WordToScore(in.Fixed64());
    const ScoredMember last{in.Rest(), score};
    if (!in.ok() || std::isnan(score)) return ForeignPageToken();
    sorted = {std::ranges::upper_bound(sorted, last, kInListingOrder), sorted.end()};
  }
  RUNG_ASSIGN_OR_RETURN(page.members,
                        Collect(sorted, command.page_size, command.reply_budget, keyspace));
  if (page.members.size() < sorted.size()) {
    const auto& [member, score] = sorted[page.members.size() - 1];
    page.next_page_token =
        listing.TokenFor(ByteWriter().Fixed64(ScoreToWord(score)).Raw(member).view());
  }
  return page;
}

template <typename T>
absl::StatusOr<MemberPage> ListPage(const Combine<T>& command, std::vector<Operand> operands,
                                    Keyspace& keyspace) {
  const std::string query = QueryOf(command);
  const Listing listing("Combine", query);
  RUNG_ASSIGN_OR_RETURN(const std::string position, listing.PositionOf(command.page_token));
  ResultCache& results = keyspace.results();
  if (position.empty()) results.Erase(query);
  if (const KeptMembers* kept = results.Find<KeptMembers>(query)) {
    RUNG_ASSIGN_OR_RETURN(MemberPage page,
                          PageOf(kept->members, command, listing, position, keyspace));
    if (page.next_page_token.empty()) results.Erase(query);
    return page;
  }
  RUNG_RETURN_IF_ERROR(CheckPagedReads(command.combination, operands));
  RUNG_ASSIGN_OR_RETURN(std::vector<ScoredMember> members,
                        Gather(command, std::move(operands), keyspace));
  SortInListingOrder(members);
  RUNG_ASSIGN_OR_RETURN(MemberPage page, PageOf(members, command, listing, position, keyspace));
  if (!page.next_page_token.empty()) KeepForLaterPages(members, query, keyspace);
  return page;
}

}  // namespace

template <typename T>
absl::StatusOr<MemberPage> Combine<T>::Run(Keyspace& keyspace) const {
  RUNG_RETURN_IF_ERROR(CheckOptions(*this));
  RUNG_ASSIGN_OR_RETURN(std::vector<Operand> operands, FindOperands(*this, keyspace));
  if (count_limit > 0 && combination == Combination::kIntersection) {
    keyspace.CountWork(MostReads(combination, operands));
    return MemberPage{.count = CountIntersection(std::move(operands), count_limit)};
  }
  if (!destination && !count_only && page_size != kUnpaged) {
    return ListPage(*this, std::move(operands), keyspace);
  }
  RUNG_ASSIGN_OR_RETURN(std::vector<ScoredMember> members,
                        Gather(*this, std::move(operands), keyspace));
  MemberPage page{.count = members.size()};
  if (destination) {
    RUNG_RETURN_IF_ERROR(Store<T>(members, *destination, keyspace));
  } else if (!count_only) {
    if (std::is_same_v<T, SortedSet>) SortInListingOrder(members);
    RUNG_ASSIGN_OR_RETURN(page.members, Collect(members, kUnpaged, SIZE_MAX, keyspace));
  }
  return page;
}

template struct Combine<Set>;
template struct Combine<SortedSet>;

}  // namespace rung
