#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

namespace rung {

// A stack of uninitialized slots of one size. It grows and shrinks a chunk at a time, so slots
// never move and no growth copies them.
//
// The first chunks are small, so that a short array wastes little. The rest are larger, so that the
// list of a long array's chunks stays in the cache.
//
// Unlike SlotStacks, it names a slot by its position, which the tree uses as a leaf's id.
class SlotArray {
 public:
  explicit SlotArray(uint32_t slot_bytes)
      : slot_bytes_(slot_bytes),
        large_chunk_bits_(std::bit_width(std::clamp(kMostChunkBytes / slot_bytes, kSmallChunkSlots,
                                                    kSmallSlots / 8)) -
                          1) {}

  uint32_t size() const { return size_; }
  uint32_t slot_bytes() const { return slot_bytes_; }
  size_t bytes() const {
    const size_t slots = (size_ + ChunkSlots(size_) - 1) / ChunkSlots(size_) * ChunkSlots(size_);
    return slots * slot_bytes_ + chunks_.capacity() * sizeof(void*);
  }

  char* operator[](uint32_t index) const {
    if (index < kSmallSlots) return Slot(index / kSmallChunkSlots, index % kSmallChunkSlots);
    return Slot(kSmallChunks + ((index - kSmallSlots) >> large_chunk_bits_),
                index & ((1 << large_chunk_bits_) - 1));
  }

  char* Push() {
    if (StartsChunk(size_)) {
      chunks_.push_back(std::make_unique_for_overwrite<char[]>(ChunkSlots(size_) * slot_bytes_));
    }
    return (*this)[size_++];
  }

  void Pop() {
    if (!StartsChunk(--size_)) return;
    chunks_.pop_back();
    if (chunks_.size() <= chunks_.capacity() / 4) chunks_.shrink_to_fit();
  }

 private:
  static constexpr uint32_t kSmallChunkSlots = 4;  // A power of two.
  static constexpr uint32_t kSmallChunks = 64;
  static constexpr uint32_t kSmallSlots = kSmallChunks * kSmallChunkSlots;
  // jemalloc pads anything larger with a page.
  static constexpr uint32_t kMostChunkBytes = 14 << 10;

  size_t ChunkSlots(uint32_t index) const {
    return index < kSmallSlots ? kSmallChunkSlots : 1 << large_chunk_bits_;
  }
  bool StartsChunk(uint32_t index) const { return (index & (ChunkSlots(index) - 1)) == 0; }
  char* Slot(uint32_t chunk, uint32_t index) const {
    return chunks_[chunk].get() + index * slot_bytes_;
  }

  std::vector<std::unique_ptr<char[]>> chunks_;
  uint32_t size_ = 0;
  uint16_t slot_bytes_;
  uint16_t large_chunk_bits_;
};

}  // namespace rung
