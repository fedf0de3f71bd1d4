#pragma once

#include <memory>
#include <string_view>
#include <variant>

#include "core/container/encoding.h"
#include "core/container/string_table.h"
#include "core/container/ziplist.h"

namespace rung {

// Distinct members in no promised order: a ziplist, until it passes the limits and becomes a hash
// table. Views are good until the next change. Not thread-safe.
class MemberSet {
 public:
  size_t size() const { return table_ ? table_->size() : list_.size(); }
  size_t bytes() const { return table_ ? sizeof(Table) + table_->bytes() : list_.bytes(); }
  Encoding encoding() const { return table_ ? Encoding::kHashtable : Encoding::kZiplist; }

  bool Contains(std::string_view member) const;
  // Numbers the members from 0 to size(), for uniform random picks.
  std::string_view At(size_t position) const;
  void ForEach(MemberVisitor visit) const;
  // As StringTable::Scan, except that a ziplist is visited whole, whatever `visit` returns.
  uint64_t Scan(uint64_t cursor, MemberVisitor visit) const;

  // Each returns whether the set changed.
  bool Insert(std::string_view member, const ZiplistLimits& limits = {});
  bool Erase(std::string_view member);

 private:
  using Table = StringTable<std::monostate>;

  Ziplist list_{0};  // Empty once there is a table.
  std::unique_ptr<Table> table_;
};

}  // namespace rung
