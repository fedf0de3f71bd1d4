// Arguments and replies that the commands on sets and on sorted sets have in common.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "core/members/commands.h"
#include "service/resp/commands/call.h"

namespace rung::service::resp {

void WriteScore(Writer& out, std::optional<double> score);
// The first member, or null.
void WriteOneMember(Writer& out, const MemberList& members);
void WriteMemberSet(Writer& out, const MemberList& members);
// With scores, RESP2 has one flat list and RESP3 a list of pairs.
void WriteMembers(Writer& out, const MemberList& members, bool with_scores);
// Begins the reply to a scan, whose items follow as an array.
void WriteCursor(Writer& out, uint64_t cursor);

// The count of SPOP, ZPOPMIN or ZPOPMAX, which must be the last argument.
int64_t ReadPopCount(Call& call);
// The count of SRANDMEMBER or ZRANDMEMBER, which is negative to allow repeats.
int64_t ReadPickCount(Call& call);
uint64_t ReadCursor(Call& call);
// Takes MATCH or COUNT, if one of them is next.
bool ReadScanOption(Call& call, std::string_view& pattern, size_t& count);

inline constexpr size_t kDefaultScanCount = 10;

// The key and the count of SRANDMEMBER or ZRANDMEMBER.
template <typename T>
PickMembers<T> ReadPick(Call& call) {
  const std::string_view key = call.Word();
  const int64_t count = ReadPickCount(call);
  return {.key = key, .count = std::abs(count), .allow_repeats = count < 0};
}

template <typename T>
ScanMembers<T> ReadScan(Call& call) {
  ScanMembers<T> scan{.key = call.Word(), .cursor = ReadCursor(call), .count = kDefaultScanCount};
  while (ReadScanOption(call, scan.pattern, scan.count)) {
  }
  return scan;
}

template <typename T>
void Card(Call& call) {
  call.Run(CountMembers<T>{call.Word()}, kAsInteger);
}

template <typename T>
void Remove(Call& call) {
  call.Run(RemoveMembers<T>{call.Word(), call.Rest()}, kAsInteger);
}

}  // namespace rung::service::resp
