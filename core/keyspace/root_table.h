#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/container/btree_set.h"
#include "core/container/string_table.h"
#include "core/keyspace/dump.h"
#include "core/keyspace/effects.h"

namespace rung {

// Rows that belong to no key, for what must outlast the key that it is about. Its user gives them
// their meaning, and erases them.
class RootTable {
 public:
  RootTable(Journal& journal, Table table) : journal_(journal), table_(table) {}

  Table number() const { return table_; }
  const StringTable<std::string>& rows() const { return rows_; }
  // Calls `visit(key, value)` in order of key, from the first that is not below `from`, until it
  // returns false.
  template <typename Visit>
  void VisitFrom(std::string_view from, Visit visit) const {
    auto key = keys_.lower_bound(from);
    while (key != keys_.end() && visit(*key, *rows_.Find(*key))) ++key;
  }

  void Put(std::string_view key, std::string_view value) { Apply({table_, key, value}); }
  void Erase(std::string_view key) { Apply({table_, key}); }
  // Forgets every row, without logging that. Returns what is left to free.
  auto Clear() { return std::pair(std::exchange(rows_, {}), std::exchange(keys_, {})); }

  void Apply(const Row& row) {
    journal_.Record({kRootId, row});
    if (row.value) {
      rows_[row.key] = *row.value;
      keys_.emplace(row.key);
    } else {
      keys_.erase(row.key);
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
  absl::btree_set<std::string, std::less<>> keys_;
};

}  // namespace rung
