#include "core/container/fifo_table.h"

#include <algorithm>
#include <cassert>
#include <span>

#include "core/base/bytes.h"
#include "core/container/string_table.h"

namespace rung {

auto FifoTable::Rehash() const {
  return [this](std::span<const HashIndex::Handle> handles, uint64_t* hashes) {
    for (const HashIndex::Handle handle : handles) *hashes++ = HashOf(EntryAt(handle).key);
  };
}

FifoTable::Entry FifoTable::EntryAt(HashIndex::Handle handle) const {
  const Block& block = blocks_[((handle >> kOffsetBits) - first_block_) % kMaxBlocks];
  const auto bytes = std::string_view(block.bytes).substr(handle * kAlignment % kBlockBytes);
  ByteReader in(bytes);
  const std::string_view key = in.Bytes();
  const std::string_view value = in.Bytes();
  const size_t after = in.Rest().size() / kAlignment * kAlignment;
  return {key, value, after == 0, bytes.size() - after};
}

FifoTable::Position FifoTable::After(Position position) const {
  const Entry entry = EntryAt(position);
  if (entry.last_in_block) return ((position >> kOffsetBits) + 1) << kOffsetBits;
  return position + entry.padded_bytes / kAlignment;
}

std::optional<HashIndex::Handle> FifoTable::Lookup(std::string_view key) const {
  return index_.Find(HashOf(key), [&](auto handle) { return EntryAt(handle).key == key; });
}

bool FifoTable::Erased(Position position) const {
  return Lookup(EntryAt(position).key) != static_cast<HashIndex::Handle>(position);
}

std::optional<std::string_view> FifoTable::Find(std::string_view key) const {
  const std::optional<HashIndex::Handle> handle = Lookup(key);
  return handle ? std::optional(EntryAt(*handle).value) : std::nullopt;
}

void FifoTable::Put(std::string_view key, std::string_view value, SteadyTime deadline) {
  ByteWriter entry;
  entry.Bytes(key).Bytes(value);
  while (entry.view().size() % kAlignment != 0) entry.Byte(0);
  Erase(key);
  if (blocks_.empty() || blocks_.back().deadline < deadline ||
      blocks_.back().bytes.size() + entry.view().size() >= kBlockBytes) {
    StartBlock(entry.view().size(), deadline);
  }
  std::string& bytes = blocks_.back().bytes;
  const Position position = end() - (1 << kOffsetBits) + bytes.size() / kAlignment;
  bytes.append(entry.view());
  index_.Insert(HashOf(key), position, Rehash());
}

void FifoTable::StartBlock(size_t least_bytes, SteadyTime deadline) {
  assert(blocks_.size() < kMaxBlocks);
  if (!blocks_.empty() && blocks_.back().bytes.size() < kBlockBytes / 8 * 7) {
    std::string& last = blocks_.back().bytes;
    block_bytes_ -= last.capacity();
    last.shrink_to_fit();
    block_bytes_ += last.capacity();
  }
  std::string& bytes = blocks_.emplace_back(Block{.deadline = deadline}).bytes;
  bytes.reserve(std::max(least_bytes, kBlockBytes - 1));  // A string adds a terminator.
  block_bytes_ += bytes.capacity();
}

void FifoTable::Erase(std::string_view key) {
  const std::optional<HashIndex::Handle> handle = Lookup(key);
  if (!handle) return;
  index_.Erase(HashOf(key), *handle, Rehash());
  while (oldest_ != end() && Erased(oldest_)) oldest_ = After(oldest_);
  for (; first_block_ < oldest_ >> kOffsetBits; ++first_block_) {
    block_bytes_ -= blocks_.front().bytes.capacity();
    blocks_.pop_front();
  }
}

uint64_t FifoTable::Scan(uint64_t cursor, Visitor visit) const {
  Position position = std::max(cursor, oldest_);
  for (bool wants_more = true; wants_more && position != end(); position = After(position)) {
    if (Erased(position)) continue;
    const Entry entry = EntryAt(position);
    wants_more = visit(entry.key, entry.value);
  }
  return position == end() ? 0 : position;
}

}  // namespace rung
