#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "core/container/string_table.h"
#include "core/keyspace/dump.h"
#include "core/keyspace/effects.h"

namespace rung {

// Rows that belong to no key, for what must outlast the key that it is about. Its user gives them
// their meaning, and erases them.
class RootTable {
 public:
  RootTable(Journal& journal, Table table) : journal_(journal), table_(table) {}

  const StringTable<std::string>& rows() const { return rows_; }

  void Put(std::string_view key, std::string_view value) { Apply({table_, key, value}); }
  void Erase(std::string_view key) { Apply({table_, key}); }
  // Forgets every row, without logging that. Returns what is left to free.
  StringTable<std::string> Clear() { return std::exchange(rows_, {}); }

  void Apply(const Row& row) {
    journal_.Record({kRootId, row});
    if (row.value) {
      rows_[row.key] = *row.value;
    } else {
      rows_.Erase(row.key);
    }
  }
  void Dump(Dumper& dump, uint64_t part) const {
    dump.ByScan(part, rows_, [&](std::string_view key, const std::string& value) {
      dump.Put(table_, key, value);
    });
  }

 private:
  Journal& journal_;
  const Table table_;
  StringTable<std::string> rows_;
};

}  // namespace rung
