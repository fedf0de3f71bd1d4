#include "core/container/slot_stacks.h"

#include <bit>
#include <cstdlib>
#include <iterator>
#include <utility>

namespace rung {
namespace {

// Chunks fill a power of two, which the allocator does not round up.
constexpr size_t kLeastChunkBytes = 128;
constexpr size_t kMostChunkBytes = 8 << 10;

}  // namespace

SlotStacks::Handle SlotStacks::HandleAt(size_t position) const {
  auto stack = stacks_.begin();
  for (; position >= stack->size; ++stack) position -= stack->size;
  return HandleIn(*stack, position);
}

SlotStacks::Handle SlotStacks::HandleIn(const Stack& stack, uint32_t position) const {
  const auto first_of = [&](uint32_t id) { return chunks_[id].first; };
  return HandleIn(*std::prev(std::ranges::upper_bound(stack.chunks, position, {}, first_of)),
                  position);
}

uint64_t SlotStacks::ListBelow(uint64_t end, size_t count, std::vector<Handle>& handles) const {
  const auto bottom = [](const Stack& stack) { return uint64_t{stack.kind} << 32; };
  const Stack* highest = nullptr;
  for (const Stack& stack : stacks_) {
    if (bottom(stack) < end && (highest == nullptr || stack.kind > highest->kind)) highest = &stack;
  }
  if (highest == nullptr) return 0;
  const uint32_t below = std::min<uint64_t>(end - bottom(*highest), highest->size);
  const Handle top = HandleIn(*highest, below - 1);
  count = std::min<size_t>(count, top % kMostChunkSlots + 1);
  for (uint32_t i = 0; i < count; ++i) handles.push_back(top - i);
  return bottom(*highest) + below;
}

SlotStacks::Handle SlotStacks::Push(Kind kind, size_t slot_bytes) {
  const auto found = std::ranges::find(stacks_, kind, &Stack::kind);
  Stack& stack = found == stacks_.end() ? stacks_.emplace_back(Stack{kind}) : *found;
  const Chunk* last = stack.chunks.empty() ? nullptr : &chunks_[stack.chunks.back()];
  if (last == nullptr || stack.size == last->first + last->capacity) AddChunk(stack, slot_bytes);
  ++size_;
  return HandleIn(stack.chunks.back(), stack.size++);
}

void SlotStacks::AddChunk(Stack& stack, size_t slot_bytes) {
  const size_t wanted = std::clamp(stack.size * slot_bytes / 4, kLeastChunkBytes, kMostChunkBytes);
  const size_t bytes = std::bit_floor(std::min(wanted, kMostChunkSlots * slot_bytes));
  const size_t capacity = std::max<size_t>(1, bytes / slot_bytes);

  uint32_t id = first_free_;
  if (id == kNoChunk) {
    id = chunks_.size();
    if (id > UINT32_MAX / kMostChunkSlots) std::abort();  // Commands stop at kMaxMembersPerKey.
    chunks_.emplace_back();
  } else {
    first_free_ = chunks_[id].first;
  }
  chunks_[id] = {std::make_unique_for_overwrite<char[]>(capacity * slot_bytes), stack.size,
                 stack.kind, static_cast<uint32_t>(slot_bytes), static_cast<uint32_t>(capacity)};
  stack.chunks.push_back(id);
  chunk_bytes_ += capacity * slot_bytes;
}

SlotStacks::Handle SlotStacks::Top(Kind kind) const {
  const Stack& stack = *std::ranges::find(stacks_, kind, &Stack::kind);
  return HandleIn(stack.chunks.back(), stack.size - 1);
}

void SlotStacks::Pop(Kind kind) {
  if (--size_ == 0) {
    *this = {};
    return;
  }
  const auto stack = std::ranges::find(stacks_, kind, &Stack::kind);
  Chunk& last = chunks_[stack->chunks.back()];
  if (--stack->size > last.first) return;
  chunk_bytes_ -= size_t{last.capacity} * last.slot_bytes;
  last.slots.reset();
  last.first = std::exchange(first_free_, stack->chunks.back());
  stack->chunks.pop_back();
  if (stack->chunks.empty()) stacks_.erase(stack);
}

}  // namespace rung
