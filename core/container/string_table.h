#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/hash/hash.h"
#include "absl/strings/string_view.h"
#include "core/base/bytes.h"
#include "core/container/hash_index.h"
#include "core/container/string_arena.h"

namespace rung {

// Seeded anew in each process, so scan cursors do not outlive it. HashOf("") tells seeds apart.
inline uint64_t HashOf(std::string_view key) {
  // Given a std::string_view, this Abseil would fall back on the unseeded std::hash.
  return absl::Hash<absl::string_view>()({key.data(), key.size()});
}

// The hash table from strings to T. It grows and shrinks without a pause. Its first few entries are
// searched in turn, which spares a small table the index.
//
// Handles, references and views survive inserts. An erase moves one other entry, and so invalidates
// them all for a caller that does not follow the move. Not thread-safe.
template <typename T>
class StringTable {
 public:
  using Handle = uint32_t;

  size_t size() const { return arena_.size(); }
  bool empty() const { return size() == 0; }
  size_t bytes() const { return index_.bytes() + arena_.bytes(); }

  std::string_view key(Handle handle) const { return arena_.key(handle); }
  T& value(Handle handle) { return arena_.value(handle); }
  const T& value(Handle handle) const { return arena_.value(handle); }
  // Numbers the entries from 0 to size(), for uniform random picks. The order depends only on the
  // changes made, not on the hash seed.
  Handle HandleAt(size_t position) const { return arena_.slots().HandleAt(position); }
  // Calls `visit(key, value)` in that order, until it returns false.
  template <typename Visit>
  void ForEach(Visit visit) const {
    arena_.slots().AnyOf([&](Handle handle) { return !visit(key(handle), value(handle)); });
  }

  std::optional<Handle> FindHandle(std::string_view key) const {
    return index_.allocated() ? Lookup(HashOf(key), key) : Search(key);
  }
  bool Contains(std::string_view key) const { return FindHandle(key).has_value(); }
  const T* Find(std::string_view key) const {
    const std::optional<Handle> handle = FindHandle(key);
    return handle ? &value(*handle) : nullptr;
  }
  T* Find(std::string_view key) { return const_cast<T*>(std::as_const(*this).Find(key)); }

  // The entry's handle, and whether it is new. A new T is value-initialized.
  std::pair<Handle, bool> Insert(std::string_view key) {
    const uint64_t hash = HashOf(key);
    const std::optional<Handle> found = index_.allocated() ? Lookup(hash, key) : Search(key);
    if (found) return {*found, false};
    return {InsertNew(hash, key), true};
  }
  T& operator[](std::string_view key) { return value(Insert(key).first); }

  bool Erase(std::string_view key) {
    const std::optional<Handle> handle = FindHandle(key);
    if (handle) EraseHandle(*handle);
    return handle.has_value();
  }
  // If another entry takes over `handle`, returns the handle it had before.
  std::optional<Handle> EraseHandle(Handle handle) {
    if (index_.allocated()) index_.Erase(HashOf(key(handle)), handle, Rehash());
    const Handle moved = arena_.Remove(handle);
    if (moved == handle) return std::nullopt;
    if (index_.allocated()) index_.Replace(HashOf(key(handle)), moved, handle);
    return moved;
  }

  // Calls `visit(key, value)` from `cursor` (0 to begin) until it returns false, and gives the
  // cursor to go on from (0 at the end). An entry present all the while is seen exactly once,
  // whatever changes between calls. Cursors are 48-bit hash positions; entries that share one are
  // never parted, so on rare occasions `visit` is called again after it returned false.
  template <typename Visit>
  uint64_t Scan(uint64_t cursor, Visit visit) const {
    constexpr int kDroppedBits = 16;
    if (cursor >> (64 - kDroppedBits) != 0) return 0;
    bool wants_more = true;
    std::vector<Handle> handles;
    std::vector<std::pair<uint64_t, Handle>> ahead;
    do {
      handles.clear();
      ahead.clear();
      const uint64_t end = ListSegment(cursor << kDroppedBits, handles) >> kDroppedBits;
      for (const Handle handle : handles) arena_.Prefetch(handle);
      for (const Handle handle : handles) {
        const uint64_t position = HashOf(key(handle)) >> kDroppedBits;
        if (position >= cursor) ahead.emplace_back(position, handle);
      }
      std::sort(ahead.begin(), ahead.end());
      for (const auto& [position, handle] : ahead) {
        if (!wants_more && position != cursor) return position;
        wants_more &= visit(key(handle), value(handle));
        cursor = position;
      }
      cursor = end;
    } while (wants_more && cursor != 0);
    return cursor;
  }

  // As Scan, and several times as fast, but an entry may be seen twice. It goes down through
  // memory, and misses nothing because entries only ever move down.
  //
  // Each of `prefetches` in turn is given a run of values before they are visited, so that it can
  // ask for what they point to.
  template <typename Visit, typename... Step>
  uint64_t Sweep(uint64_t cursor, Visit visit, Step... prefetches) const {
    constexpr size_t kRunLength = 64;
    if (cursor == 0) cursor = UINT64_MAX;
    for (std::vector<Handle> run; cursor != 0; run.clear()) {
      cursor = arena_.slots().ListBelow(cursor, kRunLength, run);
      [[maybe_unused]] const auto prefetch_all = [&](auto prefetch) {
        for (const Handle handle : run) prefetch(value(handle));
      };
      (prefetch_all(prefetches), ...);
      for (const Handle handle : run) {
        --cursor;
        if (!visit(key(handle), value(handle))) return cursor;
      }
    }
    return 0;
  }

  // The steps of a lookup, for callers that overlap the cache misses of several.
  void PrefetchBucket(uint64_t hash) const { index_.Prefetch(hash); }
  std::optional<Handle> LikelyHandle(uint64_t hash) const {
    return index_.Find(hash, [](Handle) { return true; });
  }
  void PrefetchEntry(Handle handle) const { arena_.Prefetch(handle); }
  void PrefetchForInsert(uint64_t hash) const { index_.PrefetchForInsert(hash); }

  // The steps of filling an empty table with `count` keys that are known to be distinct.
  void Reserve(size_t count) { index_.Reserve(count); }
  Handle InsertNew(uint64_t hash, std::string_view key) {
    const Handle handle = arena_.Add(key);
    if (index_.allocated()) {
      index_.Insert(hash, handle, Rehash());
    } else if (size() > kMostUnindexed) {
      BuildIndex();
    }
    return handle;
  }

 private:
  static constexpr size_t kMostUnindexed = 8;

  std::optional<Handle> Search(std::string_view wanted) const {
    Handle last = 0;
    const auto matches = [&](Handle handle) { return SameBytes(key(last = handle), wanted); };
    return arena_.slots().AnyOf(matches) ? std::optional(last) : std::nullopt;
  }
  std::optional<Handle> Lookup(uint64_t hash, std::string_view wanted) const {
    return index_.Find(hash, [&](Handle handle) { return SameBytes(key(handle), wanted); });
  }

  void BuildIndex() {
    for (size_t i = 0; i < size(); ++i) {
      index_.Insert(HashOf(key(HandleAt(i))), HandleAt(i), Rehash());
    }
  }
  // A table with no index is one segment.
  uint64_t ListSegment(uint64_t hash, std::vector<Handle>& handles) const {
    if (index_.allocated()) return index_.ListSegment(hash, handles);
    for (size_t i = 0; i < size(); ++i) handles.push_back(HandleAt(i));
    return 0;
  }

  auto Rehash() const {
    return [this](std::span<const Handle> handles, uint64_t* hashes) {
      for (const Handle handle : handles) arena_.Prefetch(handle);
      for (const Handle handle : handles) *hashes++ = HashOf(key(handle));
    };
  }

  HashIndex index_;
  StringArena<T> arena_;
};

}  // namespace rung
