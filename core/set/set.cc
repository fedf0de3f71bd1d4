#include "core/set/set.h"

#include "core/keyspace/keyspace.h"

namespace rung {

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
