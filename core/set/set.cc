#include "core/set/set.h"

#include "core/keyspace/keyspace.h"

namespace rung {

uint64_t Set::Scan(uint64_t cursor, Visitor visit) const {
  return members_.Scan(cursor, [&](std::string_view member) { return visit(member, kScore); });
}

std::optional<double> Set::ScoreOf(std::string_view member) const {
  return members_.Contains(member) ? std::optional(kScore) : std::nullopt;
}

void Set::ForEachScore(Visitor visit) const {
  members_.ForEach([&](std::string_view member) { return visit(member, kScore); });
}

bool Set::Insert(std::string_view member) {
  if (members_.Contains(member)) return false;
  LogPut(kMembers, member, "");
  return members_.Insert(member, keyspace().ziplist_limits());
}

bool Set::Erase(std::string_view member) {
  if (!members_.Contains(member)) return false;
  LogErase(kMembers, member);
  return members_.Erase(member);
}

absl::Status Set::Apply(const Row& row) {
  if (row.table != kMembers) return Malformed(row);
  row.value ? Insert(row.key) : Erase(row.key);
  return absl::OkStatus();
}

void Set::Dump(Dumper& dump) const {
  dump.ByScan(0, members_, [&](std::string_view member) { dump.Put(kMembers, member, ""); });
}

}  // namespace rung
