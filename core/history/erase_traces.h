// What erasing a member does outside the keys: in the audit trail, in remembered replies, and to
// restores, both those under way and those to come.
#pragma once

#include <cstdint>
#include <string_view>

#include "core/keyspace/keyspace.h"

namespace rung {

// Call in the first slice of an erasure and in the last, so that no moment in between can bring the
// member back.
void RecordErasure(Keyspace& keyspace, std::string_view member, std::string_view prefix,
                   bool include_sets);

// Withholds the remembered replies that name a member, a slice at a time. A repeat of such a
// request still runs nothing, and gets an error.
class ReplyEraser {
 public:
  bool finished() const { return table_ == kNone; }
  void EraseSome(Keyspace& keyspace, std::string_view member);

 private:
  enum Source : uint8_t { kReceipts, kClients, kNone };

  Source table_ = kReceipts;
  uint64_t cursor_ = 0;
};

}  // namespace rung
