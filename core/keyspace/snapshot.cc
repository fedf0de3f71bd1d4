#include "core/keyspace/snapshot.h"

#include "core/base/bytes.h"
#include "core/keyspace/header_rows.h"

namespace rung {

void Snapshot::Next(size_t max_bytes, std::string& out) {
  const size_t stop_at_bytes = out.size() + max_bytes;
  while (!finished()) {
    const auto found = keyspace_.values_.find(next_);
    const Value* value = found == keyspace_.values_.end() ? nullptr : found->second.get();
    if (!Write(next_, value, stop_at_bytes, out)) return;
    const auto after = keyspace_.values_.upper_bound(next_);
    next_ = after == keyspace_.values_.end() ? end_ : std::min(after->first, end_);
    started_ = false;
    cursor_ = {};
    if (out.size() >= stop_at_bytes) return;
  }
}

bool Snapshot::Write(ValueId id, const Value* value, size_t stop_at_bytes, std::string& out) {
  Dumper dump(id, cursor_, out, stop_at_bytes);
  if (id == kRootId) {
    dump.Once(0, [&] { dump.Put(kNextIdTable, "", ByteWriter().Varint(end_).view()); });
    keyspace_.receipts_.Dump(dump, 1);
    keyspace_.close_tasks_.Dump(dump, 2);
    keyspace_.clients_.Dump(dump, 3);  // And 4.
    keyspace_.templates_.Dump(dump, 5);
    keyspace_.bans_.Dump(dump, 6);
    keyspace_.audit_trail_.Dump(dump, 7);
    keyspace_.erasures_.Dump(dump, 8);
    keyspace_.last_backup_.Dump(dump, 9);
  } else if (value != nullptr) {
    if (!std::exchange(started_, true)) {
      dump.Put(kCreationTable, "", CreationRow(value->type(), value->name()));
      if (const auto expiry = keyspace_.ExpiryOf(*value)) {
        dump.Put(kExpiryTable, "", ExpiryRow(*expiry));
      }
    }
    value->Dump(dump);
  }
  return dump.finished();
}

}  // namespace rung
