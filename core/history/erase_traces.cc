#include "core/history/erase_traces.h"

#include "core/base/bytes.h"

namespace rung {

void RecordErasure(Keyspace& keyspace, std::string_view member, std::string_view prefix,
                   bool include_sets) {
  keyspace.erasures().Add(member, {keyspace.now().wall, prefix, include_sets});
  keyspace.audit_trail().EraseMember(member, prefix);
  for (auto& [id, staging] : keyspace.staged()) staging.erased_meanwhile.emplace_back(member);
}

void ReplyEraser::EraseSome(Keyspace& keyspace, std::string_view member) {
  // A reply holds a name behind its length, so a longer name that contains this one does not match.
  const std::string field = ByteWriter().Bytes(member).str();
  const size_t bytes = 512 * keyspace.slice_steps();
  if (table_ == kReceipts) {
    cursor_ = keyspace.receipts().Withhold(field, cursor_, bytes, keyspace.now());
    if (cursor_ != 0) return;
    table_ = kClients;
  }
  cursor_ = keyspace.clients().Withhold(field, cursor_, bytes);
  if (cursor_ == 0) table_ = kNone;
}

}  // namespace rung
