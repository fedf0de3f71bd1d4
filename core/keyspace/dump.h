#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "core/container/ranked.h"
#include "core/container/string_table.h"
#include "core/keyspace/effects.h"

namespace rung {

// Writes out one value's rows for a checkpoint, a slice at a time, while the value keeps changing.
//
// A value's Dump lists its parts, each under a number that grows from part to part and means the
// same on every call. It is called once for each slice, and this class skips what has been written:
//
//   dump.Once(0, [&] { dump.Put(kSettings, "", EncodeSettings()); });
//   dump.InOrder(1, members_, [&](const RankedItem& item) { dump.Put(kMembers, ...); });
//
// A row that changes meanwhile may be missed or written twice, since its change is in the log too.
// The first part always starts in the slice that creates the value, so replay meets its rows first.
class Dumper {
 public:
  // Where the last slice stopped.
  struct Cursor {
    uint64_t part = 0;
    uint64_t scan = 0;
    std::optional<std::pair<SortKey, std::string>> last_item;
  };

  Dumper(ValueId id, Cursor& cursor, std::string& out, size_t stop_at_bytes)
      : id_(id), cursor_(cursor), out_(out), stop_at_bytes_(stop_at_bytes) {}

  void Put(Table table, std::string_view key, std::string_view value) {
    AppendEffect({id_, Row{table, key, value}}, out_);
  }

  // A row that says how many `items` are to come, if that is enough to be worth knowing.
  void PutSize(Table table, std::string_view key, const Ranked& items);

  // A part that is written whole.
  void Once(uint64_t part, absl::FunctionRef<void()> write);
  // A part in sort order, which loads fastest.
  void InOrder(uint64_t part, const Ranked& items,
               absl::FunctionRef<void(const RankedItem&)> write);
  // A part from a StringTable or a MemberSet; `write` takes what its Scan gives.
  template <typename Container, typename Write>
  void ByScan(uint64_t part, const Container& items, Write write) {
    if (!Enter(part)) return;
    cursor_.scan = items.Scan(cursor_.scan, UntilFull(write));
    Leave(cursor_.scan == 0);
  }
  // The same by StringTable::Sweep.
  template <typename T, typename Write, typename... Step>
  void BySweep(uint64_t part, const StringTable<T>& items, Write write, Step... prefetches) {
    if (!Enter(part)) return;
    cursor_.scan = items.Sweep(cursor_.scan, UntilFull(write), prefetches...);
    Leave(cursor_.scan == 0);
  }

  // Whether the value has been written to its end.
  bool finished() const { return !paused_; }

 private:
  bool full() const { return out_.size() >= stop_at_bytes_; }
  template <typename Write>
  auto UntilFull(Write& write) const {
    return [this, &write](const auto&... item) {
      write(item...);
      return !full();
    };
  }
  bool Enter(uint64_t part);
  void Leave(bool part_finished);

  ValueId id_;
  Cursor& cursor_;
  std::string& out_;
  size_t stop_at_bytes_;
  bool paused_ = false;
};

// What Dumper::PutSize wrote; none if the row is malformed.
std::optional<size_t> ReadSize(const Row& row);
// The most memory that an index of that size takes.
size_t IndexBytesForSize(const Row& row);

}  // namespace rung
