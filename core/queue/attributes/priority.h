#pragma once

#include <array>
#include <cstdint>

namespace rung {

// From 1, which goes first, to 5.
using Priority = uint8_t;
inline constexpr Priority kDefaultPriority = 3;
inline constexpr std::array<Priority, 5> kPriorities{1, 2, 3, 4, 5};

template <typename T>
class ByPriority {
 public:
  T& operator[](Priority priority) { return items_[priority - 1]; }
  const T& operator[](Priority priority) const { return items_[priority - 1]; }

 private:
  std::array<T, kPriorities.size()> items_{};
};

}  // namespace rung
