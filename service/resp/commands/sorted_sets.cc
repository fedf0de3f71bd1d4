// The commands on the members of one sorted set.
#include "core/sorted_set/commands.h"
#include "core/sorted_set/sorted_set.h"
#include "service/resp/commands/members.h"
#include "service/resp/commands/table.h"
#include "service/resp/protocol/numbers.h"

namespace rung::service::resp {
namespace {

struct AddOptions {
  Condition condition;
  bool count_changes = false;
  bool increment = false;
};

AddOptions ReadAddOptions(Call& call) {
  AddOptions options;
  auto& [nx, xx, gt, lt] = options.condition;
  while (call.Flag("NX", nx) || call.Flag("XX", xx) || call.Flag("GT", gt) || call.Flag("LT", lt) ||
         call.Flag("CH", options.count_changes) || call.Flag("INCR", options.increment)) {
  }
  if (call.remaining() == 0 || call.remaining() % 2 != 0) call.Fail();
  if (nx && xx) call.Fail("ERR XX and NX options at the same time are not compatible");
  if (!options.condition.Check().ok()) {
    call.Fail("ERR GT, LT, and/or NX options at the same time are not compatible");
  }
  if (options.increment && call.remaining() > 2) {
    call.Fail("ERR INCR option supports a single increment-element pair");
  }
  return options;
}

void Increment(Call& call, std::string_view key, const Condition& condition) {
  const double amount = call.Score();
  call.Run(SortedSetIncrement{key, call.Word(), amount, condition}, WriteScore);
}

void ZAdd(Call& call) {
  const std::string_view key = call.Word();
  const AddOptions options = ReadAddOptions(call);
  if (options.increment) return Increment(call, key, options.condition);

  const std::span<ScoredMember> members = call.replies.Allocate<ScoredMember>(call.remaining() / 2);
  for (auto& [member, score] : members) {
    score = call.Score();
    member = call.Word();
  }
  call.Run(SortedSetAdd{key, members, options.condition},
           [changes = options.count_changes](Writer& out, const SortedSetAdd::Result& result) {
             out.Integer(result.added + (changes ? result.updated : 0));
           });
}

void ZIncrBy(Call& call) { Increment(call, call.Word(), {}); }

void ZScore(Call& call) {
  call.Run(FindMembers<SortedSet>{call.Word(), call.Rest()},
           [](Writer& out, const auto& scores) { WriteScore(out, scores.front()); });
}

void ZMScore(Call& call) {
  call.Run(FindMembers<SortedSet>{call.Word(), call.Rest()}, [](Writer& out, const auto& scores) {
    out.Array(scores.size());
    for (const std::optional<double>& score : scores) WriteScore(out, score);
  });
}

void Rank(Call& call, bool reverse) {
  const SortedSetRank rank{call.Word(), call.Word(), reverse};
  if (call.remaining() > 1) call.Fail(WrongArity(call.name()));
  const bool with_score = call.Option("WITHSCORE");
  call.Run(rank, [with_score](Writer& out, const SortedSetRank::Result& place) {
    if (!with_score) return place ? out.Integer(place->rank) : out.Null();
    if (!place) return out.NullArray();
    out.Array(2);
    out.Integer(place->rank);
    out.Double(place->score);
  });
}

void ZRandMember(Call& call) {
  if (call.remaining() == 1) return call.Run(PickMembers<SortedSet>{call.Word()}, WriteOneMember);
  const PickMembers<SortedSet> pick = ReadPick<SortedSet>(call);
  const bool with_scores = call.Option("WITHSCORES");
  call.Run(pick, [with_scores](Writer& out, const MemberList& members) {
    WriteMembers(out, members, with_scores);
  });
}

void ZScan(Call& call) {
  call.Run(ReadScan<SortedSet>(call), [](Writer& out, const auto& page) {
    WriteCursor(out, page.cursor);
    out.Array(2 * page.members.size());
    for (const auto [member, score] : page.members) {
      out.Bulk(member);
      out.Bulk(ScoreText(score).view());  // A string in RESP3 too.
    }
  });
}

}  // namespace

std::vector<CommandSpec> SortedSetCommands() {
  using enum CommandSpec::Kind;
  return {
      {"zadd", -4, kWrite, kOneKey, ZAdd},
      {"zcard", 2, kRead, kOneKey, Card<SortedSet>},
      {"zincrby", 4, kWrite, kOneKey, ZIncrBy},
      {"zmscore", -3, kRead, kOneKey, ZMScore},
      {"zrandmember", -2, kRead, kOneKey, ZRandMember},
      {"zrank", -3, kRead, kOneKey, [](Call& call) { Rank(call, /*reverse=*/false); }},
      {"zrem", -3, kWrite, kOneKey, Remove<SortedSet>},
      {"zrevrank", -3, kRead, kOneKey, [](Call& call) { Rank(call, /*reverse=*/true); }},
      {"zscan", -3, kRead, kOneKey, ZScan},
      {"zscore", 3, kRead, kOneKey, ZScore},
  };
}

}  // namespace rung::service::resp
