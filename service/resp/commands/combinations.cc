// Intersections, unions and differences, of sets and of sorted sets.
#include "absl/strings/str_format.h"
#include "core/members/combine.h"
#include "core/set/set.h"
#include "core/sorted_set/sorted_set.h"
#include "service/resp/commands/members.h"
#include "service/resp/commands/table.h"

namespace rung::service::resp {
namespace {

constexpr auto kAsCount = [](Writer& out, const MemberPage& page) { out.Integer(page.count); };

template <typename T>
void CountIntersection(Call& call, std::span<const std::string_view> keys) {
  Combine<T> count{.combination = Combination::kIntersection, .keys = keys, .count_only = true};
  while (call.Option("LIMIT", 1)) {
    count.count_limit = call.IntegerFrom(0, "ERR LIMIT can't be negative");
  }
  call.Run(std::move(count), kAsCount);
}

template <Combination kHow>
void SCombine(Call& call) {
  call.Run(Combine<Set>{.combination = kHow, .keys = call.Rest()},
           [](Writer& out, const MemberPage& page) { WriteMemberSet(out, page.members); });
}

template <Combination kHow>
void SCombineStore(Call& call) {
  const std::string_view destination = call.Word();
  call.Run(Combine<Set>{.combination = kHow, .keys = call.Rest(), .destination = destination},
           kAsCount);
}

void SInterCard(Call& call) {
  const size_t count = call.IntegerFrom(1, "ERR numkeys should be greater than 0");
  if (count > call.remaining())
    call.Fail("ERR Number of keys can't be greater than number of args");
  CountIntersection<Set>(call, call.List(count));
}

std::span<const std::string_view> ReadInputs(Call& call) {
  const int64_t count = call.Integer();
  if (count < 1) {
    call.Fail(absl::StrFormat("ERR at least 1 input key is needed for '%s' command", call.name()));
  }
  return call.List(count);
}

std::span<const double> ReadWeights(Call& call, size_t count) {
  const std::span<double> weights = call.replies.Allocate<double>(count);
  for (double& weight : weights) weight = call.Score("ERR weight value is not a float");
  return weights;
}

Aggregate ReadAggregate(Call& call) {
  if (call.Option("MIN")) return Aggregate::kMin;
  if (call.Option("MAX")) return Aggregate::kMax;
  if (call.Option("COUNT")) return Aggregate::kCount;
  if (!call.Option("SUM")) call.Fail();
  return Aggregate::kSum;
}

void CombineSorted(Call& call, Combination how, std::optional<std::string_view> destination) {
  Combine<SortedSet> combine{
      .combination = how, .keys = ReadInputs(call), .destination = destination};
  const bool weighs = how != Combination::kDifference;
  bool with_scores = false;
  while (call.more()) {
    if (weighs && call.Option("WEIGHTS", combine.keys.size())) {
      combine.weights = ReadWeights(call, combine.keys.size());
    } else if (weighs && call.Option("AGGREGATE", 1)) {
      combine.aggregate = ReadAggregate(call);
    } else if (destination || !call.Flag("WITHSCORES", with_scores)) {
      call.Fail();
    }
  }
  if (destination) return call.Run(combine, kAsCount);
  call.Run(combine, [with_scores](Writer& out, const MemberPage& page) {
    WriteMembers(out, page.members, with_scores);
  });
}

template <Combination kHow>
void ZCombine(Call& call) {
  CombineSorted(call, kHow, std::nullopt);
}

template <Combination kHow>
void ZCombineStore(Call& call) {
  CombineSorted(call, kHow, call.Word());
}

void ZInterCard(Call& call) { CountIntersection<SortedSet>(call, ReadInputs(call)); }

}  // namespace

std::vector<CommandSpec> CombineCommands() {
  using enum CommandSpec::Kind;
  using enum Combination;
  constexpr CommandSpec::Keys kOneAndCounted{1, 1, true};
  return {
      {"sdiff", -2, kRead, kAllKeys, SCombine<kDifference>},
      {"sdiffstore", -3, kWrite, kAllKeys, SCombineStore<kDifference>},
      {"sinter", -2, kRead, kAllKeys, SCombine<kIntersection>},
      {"sintercard", -3, kRead, kCountedKeys, SInterCard},
      {"sinterstore", -3, kWrite, kAllKeys, SCombineStore<kIntersection>},
      {"sunion", -2, kRead, kAllKeys, SCombine<kUnion>},
      {"sunionstore", -3, kWrite, kAllKeys, SCombineStore<kUnion>},
      {"zdiff", -3, kRead, kCountedKeys, ZCombine<kDifference>},
      {"zdiffstore", -4, kWrite, kOneAndCounted, ZCombineStore<kDifference>},
      {"zinter", -3, kRead, kCountedKeys, ZCombine<kIntersection>},
      {"zintercard", -3, kRead, kCountedKeys, ZInterCard},
      {"zinterstore", -4, kWrite, kOneAndCounted, ZCombineStore<kIntersection>},
      {"zunion", -3, kRead, kCountedKeys, ZCombine<kUnion>},
      {"zunionstore", -4, kWrite, kOneAndCounted, ZCombineStore<kUnion>},
  };
}

}  // namespace rung::service::resp
