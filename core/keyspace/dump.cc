#include "core/keyspace/dump.h"

#include <algorithm>

#include "core/base/bytes.h"

namespace rung {

void Dumper::PutSize(Table table, std::string_view key, const Ranked& items) {
  if (items.size() <= ZiplistLimits::kMostEntries) return;
  Put(table, key, ByteWriter().Varint(items.size()).view());
}

std::optional<size_t> ReadSize(const Row& row) {
  ByteReader in(row.value.value_or(""));
  const uint64_t size = in.Varint();
  if (!in.done()) return std::nullopt;
  // The index is allocated in one go, which on a follower is under the lock.
  constexpr uint64_t kMostReserved = 16'000'000;
  return std::min(size, kMostReserved);
}

size_t IndexBytesForSize(const Row& row) {
  constexpr size_t kMostBytesPerMember = 13;  // A segment of 1 KiB holds at least 80.
  return ReadSize(row).value_or(0) * kMostBytesPerMember;
}

void Dumper::Once(uint64_t part, absl::FunctionRef<void()> write) {
  if (!Enter(part)) return;
  write();
  Leave(true);
}

void Dumper::InOrder(uint64_t part, const Ranked& items,
                     absl::FunctionRef<void(const RankedItem&)> write) {
  if (!Enter(part)) return;
  auto& last = cursor_.last_item;
  size_t next = last ? items.CountThrough(last->first, last->second) : 0;
  items.Visit(next, items.size(), Direction::kForward, [&](const RankedItem& item) {
    write(item);
    ++next;
    if (full()) last.emplace(item.key, item.member);
    return !full();
  });
  Leave(next == items.size());
}

bool Dumper::Enter(uint64_t part) {
  if (paused_ || part < cursor_.part) return false;
  if (part > cursor_.part) cursor_ = {.part = part};
  return true;
}

void Dumper::Leave(bool part_finished) {
  if (part_finished) cursor_ = {.part = cursor_.part + 1};
  paused_ = !part_finished;
}

}  // namespace rung
