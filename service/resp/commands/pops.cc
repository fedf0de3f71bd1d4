// The commands that pop from sorted sets, and their blocking forms.
#include <cmath>

#include "core/sorted_set/commands.h"
#include "service/resp/commands/members.h"
#include "service/resp/commands/table.h"

namespace rung::service::resp {
namespace {

enum class End { kMin, kMax };

// In seconds, where 0 is for ever.
Duration ReadTimeout(Call& call) {
  const double seconds = call.Score("ERR timeout is not a float or out of range");
  if (seconds < 0) call.Fail("ERR timeout is negative");
  if (seconds * 1e3 >= 0x1p63) call.Fail("ERR timeout is out of range");
  const double micros = std::ceil(seconds * 1e6);
  return micros > 0 && micros < 0x1p63 ? Duration(static_cast<int64_t>(micros)) : Request::kForever;
}

void WritePair(Writer& out, const ScoredMember& item) {
  out.Bulk(item.member);
  out.Double(item.score);
}

template <End kEnd>
void ZPop(Call& call) {
  SortedSetPop pop{.keys = call.List(1), .max = kEnd == End::kMax};
  const bool counted = call.more();
  if (counted) pop.count = ReadPopCount(call);
  call.Run(pop, [counted](Writer& out, const SortedSetPop::Result& popped) {
    if (counted || popped.members.empty()) {
      return WriteMembers(out, popped.members, /*with_scores=*/true);
    }
    out.Array(2);
    WritePair(out, popped.members.front());
  });
}

template <End kEnd>
void BZPop(Call& call) {
  const SortedSetPop pop{.keys = call.List(call.remaining() - 1), .max = kEnd == End::kMax};
  call.Block(ReadTimeout(call), pop, [](Writer& out, const SortedSetPop::Result& popped) {
    if (popped.members.empty()) return out.NullArray();
    out.Array(3);
    out.Bulk(popped.key);
    WritePair(out, popped.members.front());
  });
}

SortedSetPop ReadMultiPop(Call& call) {
  SortedSetPop pop{.keys = call.List(call.IntegerFrom(1, "ERR numkeys should be greater than 0"))};
  if (!call.Flag("MAX", pop.max) && !call.Option("MIN")) call.Fail();
  if (call.Option("COUNT", 1))
    pop.count = call.IntegerFrom(1, "ERR count should be greater than 0");
  return pop;
}

void WriteMultiPop(Writer& out, const SortedSetPop::Result& popped) {
  if (popped.members.empty()) return out.NullArray();
  out.Array(2);
  out.Bulk(popped.key);
  out.Array(popped.members.size());
  for (const ScoredMember item : popped.members) {
    out.Array(2);
    WritePair(out, item);
  }
}

void ZMPop(Call& call) { call.Run(ReadMultiPop(call), WriteMultiPop); }

void BZMPop(Call& call) {
  // The timeout comes first, but Redis reports a mistake in it last.
  Call timeout(call.name(), call.Words(1), call);
  const Duration wait = ReadTimeout(timeout);
  const SortedSetPop pop = ReadMultiPop(call);
  if (call.Finish() && !timeout.Finish()) call.Fail(timeout.error());
  call.Block(wait, pop, WriteMultiPop);
}

}  // namespace

std::vector<CommandSpec> PopCommands() {
  using enum CommandSpec::Kind;
  return {
      {"bzmpop", -5, kWrite, kCountedKeys, BZMPop},
      {"bzpopmax", -3, kWrite, {1, -2}, BZPop<End::kMax>},
      {"bzpopmin", -3, kWrite, {1, -2}, BZPop<End::kMin>},
      {"zmpop", -4, kWrite, kCountedKeys, ZMPop},
      {"zpopmax", -2, kWrite, kOneKey, ZPop<End::kMax>},
      {"zpopmin", -2, kWrite, kOneKey, ZPop<End::kMin>},
  };
}

}  // namespace rung::service::resp
