#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

namespace rung {

// Stacks of uninitialized slots, one for each kind of slot, with 32-bit handles across them all.
//
// A stack grows and shrinks a chunk at a time, so slots never move. Each chunk is a fraction of its
// stack, so neither a short stack nor a rare kind wastes much.
class SlotStacks {
 public:
  using Handle = uint32_t;
  using Kind = uint8_t;

  // Up to this size, there are handles for kMaxMembersPerKey slots.
  static constexpr size_t kMostSlotBytes = 256;

  size_t size() const { return size_; }
  size_t bytes() const { return chunk_bytes_ + chunks_.capacity() * sizeof(Chunk); }

  char* operator[](Handle handle) const {
    const Chunk& chunk = ChunkOf(handle);
    return chunk.slots.get() + size_t{handle % kMostChunkSlots} * chunk.slot_bytes;
  }
  Kind KindOf(Handle handle) const { return ChunkOf(handle).kind; }
  size_t BytesOf(Handle handle) const { return ChunkOf(handle).slot_bytes; }

  // Numbers the slots from 0 with no gaps, in an order that any change may upset.
  Handle HandleAt(size_t position) const;
  // Offers the handles in that order until `test` accepts one. Returns whether it did.
  template <typename Test>
  bool AnyOf(Test test) const {
    for (const Stack& stack : stacks_) {
      for (const uint32_t id : stack.chunks) {
        const Chunk& chunk = chunks_[id];
        const uint32_t used = std::min<uint32_t>(chunk.capacity, stack.size - chunk.first);
        for (uint32_t slot = 0; slot < used; ++slot) {
          if (test(id * kMostChunkSlots + slot)) return true;
        }
      }
    }
    return false;
  }

  // A slot's place is its kind and then its position in that stack. This lists the handles of up to
  // `count` slots with consecutive places, downwards from the highest that is below `end`. It
  // returns the place after the first of them.
  uint64_t ListBelow(uint64_t end, size_t count, std::vector<Handle>& handles) const;

  // All slots of one kind must have the same size.
  Handle Push(Kind kind, size_t slot_bytes);
  // For these two there must be a slot of that kind.
  Handle Top(Kind kind) const;
  void Pop(Kind kind);

 private:
  static constexpr uint32_t kMostChunkSlots = 512;
  static constexpr uint32_t kNoChunk = UINT32_MAX;

  struct Chunk {
    std::unique_ptr<char[]> slots;
    uint32_t first;  // Its first slot's position in the stack; or if it is free, the next free id.
    uint32_t kind : 8;
    uint32_t slot_bytes : 12;
    uint32_t capacity : 12;
  };
  // Never empty.
  struct Stack {
    Kind kind;
    uint32_t size = 0;
    std::vector<uint32_t> chunks;  // Their ids.
  };

  const Chunk& ChunkOf(Handle handle) const { return chunks_[handle / kMostChunkSlots]; }
  Handle HandleIn(uint32_t id, uint32_t position) const {
    return id * kMostChunkSlots + (position - chunks_[id].first);
  }
  Handle HandleIn(const Stack& stack, uint32_t position) const;
  void AddChunk(Stack& stack, size_t slot_bytes);

  std::vector<Chunk> chunks_;  // By id.
  std::vector<Stack> stacks_;
  uint32_t size_ = 0;
  uint32_t first_free_ = kNoChunk;
  size_t chunk_bytes_ = 0;
};

}  // namespace rung
