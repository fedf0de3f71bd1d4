#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <new>
#include <string_view>
#include <type_traits>
#include <vector>

#include "core/container/prefetch.h"
#include "core/container/slot_array.h"

namespace rung {

// Strings, each with a T, packed side by side and named by 32-bit handles.
//
// A slot is the T, a length byte and the string, in one of 16 size classes; the last class points
// to strings too long for the others. Removing an entry moves the last of its class into the hole,
// so the arena has no gaps and its memory follows its size.
template <typename T>
class StringArena {
 public:
  using Handle = uint32_t;

  StringArena() = default;
  StringArena(StringArena&&) noexcept = default;
  StringArena& operator=(StringArena&& other) noexcept {
    std::swap(classes_, other.classes_);
    std::swap(long_bytes_, other.long_bytes_);
    return *this;
  }
  ~StringArena() {
    for (uint32_t c = std::is_trivially_destructible_v<T> ? kLongClass : 0; c < classes_.size();
         ++c) {
      for (uint32_t i = 0; i < classes_[c].size(); ++i) Destroy(c << kIndexBits | i);
    }
  }

  size_t bytes() const {
    size_t total = long_bytes_ + classes_.capacity() * sizeof(Slots);
    for (const Slots& slots : classes_) total += slots.bytes();
    return total;
  }

  std::string_view key(Handle handle) const {
    const char* text = SlotOf(handle) + kValueBytes;
    if (handle >> kIndexBits != kLongClass) return {text + 1, static_cast<uint8_t>(*text)};
    std::string_view key;
    std::memcpy(&key, text, sizeof(key));
    return key;
  }
  T& value(Handle handle) const { return *std::launder(reinterpret_cast<T*>(SlotOf(handle))); }
  void Prefetch(Handle handle) const {
    PrefetchLine(SlotOf(handle));
    PrefetchLine(SlotOf(handle) + classes_[handle >> kIndexBits].slot_bytes() - 1);
  }

  // Numbers the entries from 0 with no gaps, in an order that any change may upset.
  Handle HandleAt(size_t position) const {
    uint32_t c = 0;
    for (; position >= classes_[c].size(); ++c) position -= classes_[c].size();
    return c << kIndexBits | position;
  }

  // The T is value-initialized.
  Handle Add(std::string_view key) {
    const uint32_t c = ClassFor(key.size());
    while (classes_.size() <= c) classes_.emplace_back(SlotBytes(classes_.size()));
    if (classes_[c].size() > kIndexMask) std::abort();  // Commands stop at kMaxMembersPerKey.
    char* slot = classes_[c].Push();
    if constexpr (kValueBytes != 0) new (slot) T();
    char* text = slot + kValueBytes;
    if (c == kLongClass) {
      char* copy = new char[key.size()];
      const std::string_view stored(copy, key.copy(copy, key.size()));
      std::memcpy(text, &stored, sizeof(stored));
      long_bytes_ += key.size();
    } else {
      *text = static_cast<char>(key.copy(text + 1, key.size()));
    }
    return c << kIndexBits | (classes_[c].size() - 1);
  }

  // Returns the old handle of the entry that now has `handle`; or `handle`, if none moved.
  Handle Remove(Handle handle) {
    Slots& slots = classes_[handle >> kIndexBits];
    const Handle last = (handle & ~kIndexMask) | (slots.size() - 1);
    Destroy(handle);
    if (last != handle) {
      if constexpr (kValueBytes != 0) {
        new (SlotOf(handle)) T(std::move(value(last)));
        std::destroy_at(&value(last));
      }
      std::memcpy(SlotOf(handle) + kValueBytes, SlotOf(last) + kValueBytes,
                  slots.slot_bytes() - kValueBytes);
    }
    slots.Pop();
    return last;
  }

 private:
  static constexpr int kIndexBits = 28;
  static constexpr uint32_t kIndexMask = (1 << kIndexBits) - 1;
  static constexpr uint32_t kLongClass = 15;
  // NOLINTNEXTLINE(bugprone-sizeof-expression): T may well be a pointer.
  static constexpr size_t kValueBytes = std::is_empty_v<T> ? 0 : sizeof(T);
  static constexpr size_t kStep = std::max<size_t>(4, alignof(T));
  static constexpr size_t kSmallestSlot = (kValueBytes / kStep + 1) * kStep;

  using Slots = SlotArray<kValueBytes <= 8 ? 64 : 8>;

  static uint32_t ClassFor(size_t length) {
    return std::min<size_t>((kValueBytes + length) / kStep - kValueBytes / kStep, kLongClass);
  }
  static uint32_t SlotBytes(uint32_t c) {
    return c == kLongClass ? kValueBytes + sizeof(std::string_view) : kSmallestSlot + c * kStep;
  }

  char* SlotOf(Handle handle) const { return classes_[handle >> kIndexBits][handle & kIndexMask]; }

  void Destroy(Handle handle) {
    if constexpr (kValueBytes != 0) std::destroy_at(&value(handle));
    if (handle >> kIndexBits != kLongClass) return;
    long_bytes_ -= key(handle).size();
    delete[] key(handle).data();
  }

  std::vector<Slots> classes_;
  size_t long_bytes_ = 0;
};

}  // namespace rung
