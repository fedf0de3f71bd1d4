#include "service/resp/commands/members.h"

#include <charconv>
#include <cstdlib>
#include <string>

#include "absl/strings/str_format.h"

namespace rung::service::resp {

void WriteScore(Writer& out, std::optional<double> score) {
  score ? out.Double(*score) : out.Null();
}

void WriteOneMember(Writer& out, const MemberList& members) {
  members.empty() ? out.Null() : out.Bulk(members.front().member);
}

void WriteMemberSet(Writer& out, const MemberList& members) {
  out.Set(members.size());
  for (const ScoredMember item : members) out.Bulk(item.member);
}

void WriteMembers(Writer& out, const MemberList& members, bool with_scores) {
  const bool pairs = with_scores && out.resp3();
  out.Array(with_scores && !pairs ? 2 * members.size() : members.size());
  for (const auto [member, score] : members) {
    if (pairs) out.Array(2);
    out.Bulk(member);
    if (with_scores) out.Double(score);
  }
}

void WriteCursor(Writer& out, uint64_t cursor) {
  out.Array(2);
  out.Bulk(std::to_string(cursor));
}

int64_t ReadPopCount(Call& call) {
  if (call.remaining() > 1) call.Fail();
  return call.IntegerFrom(0, "ERR value is out of range, must be positive");
}

int64_t ReadPickCount(Call& call) {
  const int64_t count = call.Integer();
  if (count == INT64_MIN) {
    call.Fail(absl::StrFormat("ERR value is out of range, value must between %d and %d", -INT64_MAX,
                              INT64_MAX));
    return 0;
  }
  // Redis halves the range when WITHSCORES follows.
  if (call.more() && std::abs(count) > INT64_MAX / 2) call.Fail("ERR value is out of range");
  return count;
}

uint64_t ReadCursor(Call& call) {
  const std::string_view text = call.Word();
  const char* const end = text.data() + text.size();
  uint64_t cursor = 0;
  const auto [stop, error] = std::from_chars(text.data(), end, cursor);
  if (error != std::errc() || stop != end) call.Fail("ERR invalid cursor");
  return cursor;
}

bool ReadScanOption(Call& call, std::string_view& pattern, size_t& count) {
  if (call.Option("MATCH", 1)) {
    pattern = call.Word();
    return true;
  }
  if (!call.Option("COUNT", 1)) return false;
  const int64_t asked = call.Integer();
  if (asked < 1) call.Fail();
  count = asked;
  return true;
}

}  // namespace rung::service::resp
