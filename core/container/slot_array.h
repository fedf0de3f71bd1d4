#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

namespace rung {

// A stack of uninitialized slots of one size. It grows and shrinks a chunk at a time, so slots
// never move and no growth copies them.
template <size_t kChunkSlots>
class SlotArray {
 public:
  explicit SlotArray(uint32_t slot_bytes) : slot_bytes_(slot_bytes) {}

  uint32_t size() const { return size_; }
  uint32_t slot_bytes() const { return slot_bytes_; }
  size_t bytes() const {
    return chunks_.size() * kChunkSlots * slot_bytes_ + chunks_.capacity() * sizeof(void*);
  }

  char* operator[](uint32_t index) const {
    return chunks_[index / kChunkSlots].get() + index % kChunkSlots * slot_bytes_;
  }

  char* Push() {
    if (size_ % kChunkSlots == 0) {
      chunks_.push_back(std::make_unique_for_overwrite<char[]>(kChunkSlots * slot_bytes_));
    }
    return (*this)[size_++];
  }

  void Pop() {
    if (--size_ % kChunkSlots != 0) return;
    chunks_.pop_back();
    if (chunks_.size() <= chunks_.capacity() / 4) chunks_.shrink_to_fit();
  }

 private:
  std::vector<std::unique_ptr<char[]>> chunks_;
  uint32_t size_ = 0;
  uint32_t slot_bytes_;
};

}  // namespace rung
