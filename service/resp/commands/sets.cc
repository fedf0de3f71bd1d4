// The commands on one set.
#include "core/set/commands.h"
#include "core/set/set.h"
#include "service/resp/commands/members.h"
#include "service/resp/commands/table.h"

namespace rung::service::resp {
namespace {

void SAdd(Call& call) { call.Run(SetAdd{call.Word(), call.Rest()}, kAsInteger); }

void SMove(Call& call) { call.Run(SetMove{call.Word(), call.Word(), call.Word()}, kAsInteger); }

void SMembers(Call& call) { call.Run(SetMembers{call.Word()}, WriteMemberSet); }

void SIsMember(Call& call) {
  call.Run(FindMembers<Set>{call.Word(), call.Rest()},
           [](Writer& out, const auto& found) { out.Integer(found.front().has_value()); });
}

void SMIsMember(Call& call) {
  call.Run(FindMembers<Set>{call.Word(), call.Rest()}, [](Writer& out, const auto& found) {
    out.Array(found.size());
    for (const std::optional<double>& score : found) out.Integer(score.has_value());
  });
}

void SPop(Call& call) {
  if (call.remaining() == 1) return call.Run(SetPop{call.Word()}, WriteOneMember);
  call.Run(SetPop{call.Word(), ReadPopCount(call)}, WriteMemberSet);
}

void SRandMember(Call& call) {
  if (call.remaining() == 1) return call.Run(PickMembers<Set>{call.Word()}, WriteOneMember);
  if (call.remaining() > 2) call.Fail();
  call.Run(ReadPick<Set>(call), [](Writer& out, const MemberList& members) {
    WriteMembers(out, members, /*with_scores=*/false);
  });
}

void SScan(Call& call) {
  call.Run(ReadScan<Set>(call), [](Writer& out, const auto& page) {
    WriteCursor(out, page.cursor);
    WriteMembers(out, page.members, /*with_scores=*/false);
  });
}

}  // namespace

std::vector<CommandSpec> SetCommands() {
  using enum CommandSpec::Kind;
  return {
      {"sadd", -3, kWrite, kOneKey, SAdd},
      {"scard", 2, kRead, kOneKey, Card<Set>},
      {"sismember", 3, kRead, kOneKey, SIsMember},
      {"smembers", 2, kRead, kOneKey, SMembers},
      {"smismember", -3, kRead, kOneKey, SMIsMember},
      {"smove", 4, kWrite, kTwoKeys, SMove},
      {"spop", -2, kWrite, kOneKey, SPop},
      {"srandmember", -2, kRead, kOneKey, SRandMember},
      {"srem", -3, kWrite, kOneKey, Remove<Set>},
      {"sscan", -3, kRead, kOneKey, SScan},
  };
}

}  // namespace rung::service::resp
