#pragma once

#include <cstddef>
#include <string>

#include "core/keyspace/dump.h"
#include "core/keyspace/keyspace.h"

namespace rung {

// Writes out a keyspace as effects, in slices, while commands go on changing it. It copies nothing.
//
// Replaying into an empty keyspace the slices, and the effects of every command since the snapshot
// was constructed, in the order they all happened, gives the keyspace as it is after the last one.
// Construct it and call Next only between commands.
class Snapshot {
 public:
  explicit Snapshot(const Keyspace& keyspace) : keyspace_(keyspace), end_(keyspace.next_id_) {}

  bool finished() const { return next_ == end_; }
  // Appends about `max_bytes` of effects to `out`.
  void Next(size_t max_bytes, std::string& out);

 private:
  // Returns whether that finished the value.
  bool Write(ValueId id, const Value* value, size_t stop_at_bytes, std::string& out);

  const Keyspace& keyspace_;
  const ValueId end_;  // Later values have their whole history in the log.
  ValueId next_ = kRootId;
  bool started_ = false;  // On `next_`.
  Dumper::Cursor cursor_;
};

}  // namespace rung
