#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "core/base/time.h"
#include "core/container/hash_index.h"

namespace rung {

// A hash table for entries that leave in about the order in which they came. They are packed end to
// end in blocks, so one costs about ten bytes more than its key and value. A block is freed once it
// and all before it are empty.
//
// Any change invalidates views. Not thread-safe.
class FifoTable {
 public:
  using Visitor = absl::FunctionRef<bool(std::string_view key, std::string_view value)>;

  size_t size() const { return index_.size(); }
  size_t bytes() const { return index_.bytes() + block_bytes_; }
  // Well before handles run out, at 12 GiB or less: a replica's blocks may be cut differently.
  bool full() const { return blocks_.size() >= kMaxBlocks / 4 * 3; }

  std::optional<std::string_view> Find(std::string_view key) const;
  // Entries with different deadlines may need blocks of their own, so round `deadline` coarsely.
  void Put(std::string_view key, std::string_view value, SteadyTime deadline);
  void Erase(std::string_view key);

  // There must be an entry.
  std::string_view OldestKey() const { return EntryAt(oldest_).key; }
  // No earlier than the oldest entry's deadline, or max() if there is none.
  SteadyTime oldest_deadline() const {
    return blocks_.empty() ? SteadyTime::max() : blocks_.front().deadline;
  }

  // As StringTable::Scan, oldest first.
  uint64_t Scan(uint64_t cursor, Visitor visit) const;

 private:
  // A block's number, then an offset in it in units of kAlignment. A handle is the low 32 bits.
  using Position = uint64_t;
  static constexpr int kOffsetBits = 12;
  static constexpr size_t kAlignment = 4;
  static constexpr size_t kBlockBytes = kAlignment << kOffsetBits;
  static constexpr size_t kMaxBlocks = size_t{1} << (32 - kOffsetBits);

  struct Block {
    std::string bytes;
    SteadyTime deadline;
  };
  struct Entry {
    std::string_view key;
    std::string_view value;
    bool last_in_block;
    size_t padded_bytes;
  };

  Entry EntryAt(HashIndex::Handle handle) const;
  Position After(Position position) const;
  Position end() const { return (first_block_ + blocks_.size()) << kOffsetBits; }
  std::optional<HashIndex::Handle> Lookup(std::string_view key) const;
  bool Erased(Position position) const;
  void StartBlock(size_t least_bytes, SteadyTime deadline);
  auto Rehash() const;

  std::deque<Block> blocks_;
  size_t block_bytes_ = 0;
  uint64_t first_block_ = 0;
  Position oldest_ = 0;  // In the first block, and not erased.
  HashIndex index_;
};

}  // namespace rung
