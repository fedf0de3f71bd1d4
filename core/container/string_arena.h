#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <memory>
#include <new>
#include <string_view>
#include <type_traits>
#include <utility>

#include "core/container/prefetch.h"
#include "core/container/slot_stacks.h"

namespace rung {

// Strings, each with a T, packed side by side and named by 32-bit handles.
//
// A slot is the T and the string. Each length has slots of its own, so none stores a length; those
// of long strings hold a pointer instead. Removing an entry moves the last of its length into the
// hole, so the arena has no gaps and its memory follows its size.
template <typename T>
class StringArena {
 public:
  using Handle = SlotStacks::Handle;

  StringArena() = default;
  StringArena(StringArena&& other) noexcept { *this = std::move(other); }
  StringArena& operator=(StringArena&& other) noexcept {
    std::swap(slots_, other.slots_);
    std::swap(long_bytes_, other.long_bytes_);
    return *this;
  }
  ~StringArena() {
    if (std::is_trivially_destructible_v<T> && long_bytes_ == 0) return;
    slots_.AnyOf([&](Handle handle) {
      Destroy(handle);
      return false;
    });
  }

  size_t size() const { return slots_.size(); }
  size_t bytes() const { return slots_.bytes() + long_bytes_; }

  std::string_view key(Handle handle) const {
    const char* text = slots_[handle] + kValueBytes;
    if (const size_t length = slots_.KindOf(handle); length != kLong) return {text, length};
    std::string_view key;
    std::memcpy(&key, text, sizeof(key));
    return key;
  }
  T& value(Handle handle) const { return *std::launder(reinterpret_cast<T*>(slots_[handle])); }
  void Prefetch(Handle handle) const {
    PrefetchLine(slots_[handle]);
    PrefetchLine(slots_[handle] + slots_.BytesOf(handle) - 1);
  }

  // For listing the handles.
  const SlotStacks& slots() const { return slots_; }

  // The T is value-initialized.
  Handle Add(std::string_view key) {
    static_assert(SlotBytes(kLong - 1) <= SlotStacks::kMostSlotBytes);
    const bool is_long = key.size() >= kLong;
    const Handle handle = is_long ? slots_.Push(kLong, SlotBytes(sizeof(key)))
                                  : slots_.Push(key.size(), SlotBytes(key.size()));
    if constexpr (kValueBytes != 0) new (slots_[handle]) T();
    char* text = slots_[handle] + kValueBytes;
    if (is_long) {
      char* copy = new char[key.size()];
      const std::string_view stored(copy, key.copy(copy, key.size()));
      std::memcpy(text, &stored, sizeof(stored));
      long_bytes_ += key.size();
    } else {
      key.copy(text, key.size());
    }
    return handle;
  }

  // Returns the old handle of the entry that now has `handle`; or `handle`, if none moved.
  Handle Remove(Handle handle) {
    const SlotStacks::Kind kind = slots_.KindOf(handle);
    const Handle last = slots_.Top(kind);
    Destroy(handle);
    if (last != handle) {
      if constexpr (kValueBytes != 0) {
        new (slots_[handle]) T(std::move(value(last)));
        std::destroy_at(&value(last));
      }
      std::memcpy(slots_[handle] + kValueBytes, slots_[last] + kValueBytes,
                  slots_.BytesOf(handle) - kValueBytes);
    }
    slots_.Pop(kind);
    return last;
  }

 private:
  // A slot's kind is its string's length, up to this.
  static constexpr SlotStacks::Kind kLong = 65;
  // NOLINTNEXTLINE(bugprone-sizeof-expression): T may well be a pointer.
  static constexpr size_t kValueBytes = std::is_empty_v<T> ? 0 : sizeof(T);

  static constexpr size_t SlotBytes(size_t text_bytes) {
    const size_t bytes = std::max<size_t>(1, kValueBytes + text_bytes);
    return (bytes + alignof(T) - 1) / alignof(T) * alignof(T);
  }

  void Destroy(Handle handle) {
    if constexpr (kValueBytes != 0) std::destroy_at(&value(handle));
    if (slots_.KindOf(handle) != kLong) return;
    long_bytes_ -= key(handle).size();
    delete[] key(handle).data();
  }

  SlotStacks slots_;
  size_t long_bytes_ = 0;
};

}  // namespace rung
