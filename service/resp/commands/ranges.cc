// The commands that list, count, store or remove a range of a sorted set.
#include "core/sorted_set/commands.h"
#include "service/resp/commands/members.h"
#include "service/resp/commands/table.h"
#include "service/resp/protocol/numbers.h"

namespace rung::service::resp {
namespace {

enum class By { kRank, kScore, kLex };

int64_t RankBound(Call& call, std::string_view text) {
  const std::optional<int64_t> rank = ParseInteger(text);
  if (!rank) call.Fail(kNotAnInteger);
  return rank.value_or(0);
}

ByScore::Bound ScoreBound(Call& call, std::string_view text) {
  const bool exclusive = text.starts_with('(');
  const std::optional<double> score = ParseBoundScore(text.substr(exclusive ? 1 : 0));
  if (!score) call.Fail("ERR min or max is not a float");
  return {score.value_or(0), exclusive};
}

ByMember::Bound LexBound(Call& call, std::string_view text) {
  if (text.starts_with('[')) return {ByMember::kInclusive, text.substr(1)};
  if (text.starts_with('(')) return {ByMember::kExclusive, text.substr(1)};
  if (text != "-" && text != "+") call.Fail("ERR min or max not valid string range item");
  return {text == "-" ? ByMember::kBelowAll : ByMember::kAboveAll};
}

MemberRange RangeOf(Call& call, By by, std::span<const std::string_view> ends, bool reverse) {
  if (by == By::kRank) return ByRank{RankBound(call, ends[0]), RankBound(call, ends[1])};
  const std::string_view min = ends[reverse ? 1 : 0];
  const std::string_view max = ends[reverse ? 0 : 1];
  if (by == By::kScore) return ByScore{ScoreBound(call, min), ScoreBound(call, max)};
  return ByMember{LexBound(call, min), LexBound(call, max)};
}

// What the command's name settles. Options may settle the rest.
struct RangeForm {
  std::optional<By> by;
  std::optional<bool> reverse;
  std::optional<std::string_view> destination;
};

void ListRange(Call& call, RangeForm form) {
  SortedSetRange range{.key = call.Word(), .destination = form.destination};
  const std::span<const std::string_view> ends = call.Words(2);
  bool with_scores = false;
  while (call.more()) {
    if (!form.destination && call.Option("WITHSCORES")) {
      with_scores = true;
    } else if (call.Option("LIMIT", 2)) {
      range.offset = call.Integer();
      range.limit = call.Integer();
    } else if (!form.reverse.has_value() && call.Option("REV")) {
      form.reverse = true;
    } else if (!form.by && call.Option("BYSCORE")) {
      form.by = By::kScore;
    } else if (!form.by && call.Option("BYLEX")) {
      form.by = By::kLex;
    } else {
      call.Fail();
    }
  }

  const By by = form.by.value_or(By::kRank);
  if (by == By::kRank) range.offset = 0;  // Redis lets "LIMIT offset -1" through, and ignores it.
  if (by == By::kRank && range.limit != -1) {
    call.Fail(
        "ERR syntax error, LIMIT is only supported in combination with either BYSCORE or BYLEX");
  }
  if (by == By::kLex && with_scores) {
    call.Fail("ERR syntax error, WITHSCORES not supported in combination with BYLEX");
  }
  range.reverse = form.reverse.value_or(false);
  range.range = RangeOf(call, by, ends, range.reverse);
  call.Run(range, [stored = form.destination.has_value(), with_scores](Writer& out,
                                                                       const MemberPage& page) {
    stored ? out.Integer(page.count) : WriteMembers(out, page.members, with_scores);
  });
}

void ZRange(Call& call) { ListRange(call, {}); }

void ZRangeStore(Call& call) { ListRange(call, {.destination = call.Word()}); }

template <By kBy>
void ZRangeBy(Call& call) {
  ListRange(call, {.by = kBy, .reverse = false});
}

template <By kBy>
void ZRevRangeBy(Call& call) {
  ListRange(call, {.by = kBy, .reverse = true});
}

// For a command whose result is how many members the range held.
template <typename C, By kBy>
void OnRange(Call& call) {
  call.Run(C{call.Word(), RangeOf(call, kBy, call.Words(2), /*reverse=*/false)}, kAsInteger);
}

}  // namespace

std::vector<CommandSpec> RangeCommands() {
  using enum CommandSpec::Kind;
  return {
      {"zcount", 4, kRead, kOneKey, OnRange<SortedSetCount, By::kScore>},
      {"zlexcount", 4, kRead, kOneKey, OnRange<SortedSetCount, By::kLex>},
      {"zrange", -4, kRead, kOneKey, ZRange},
      {"zrangebylex", -4, kRead, kOneKey, ZRangeBy<By::kLex>},
      {"zrangebyscore", -4, kRead, kOneKey, ZRangeBy<By::kScore>},
      {"zrangestore", -5, kWrite, kTwoKeys, ZRangeStore},
      {"zremrangebylex", 4, kWrite, kOneKey, OnRange<SortedSetRemoveRange, By::kLex>},
      {"zremrangebyrank", 4, kWrite, kOneKey, OnRange<SortedSetRemoveRange, By::kRank>},
      {"zremrangebyscore", 4, kWrite, kOneKey, OnRange<SortedSetRemoveRange, By::kScore>},
      {"zrevrange", -4, kRead, kOneKey, ZRevRangeBy<By::kRank>},
      {"zrevrangebylex", -4, kRead, kOneKey, ZRevRangeBy<By::kLex>},
      {"zrevrangebyscore", -4, kRead, kOneKey, ZRevRangeBy<By::kScore>},
  };
}

}  // namespace rung::service::resp
