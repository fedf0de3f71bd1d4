#pragma once

#include <cstddef>
#include <random>

#include "absl/container/flat_hash_map.h"

namespace rung {

// Draws from the positions [0, size). Without repeats it is a Fisher-Yates shuffle that stores only
// the positions it has swapped, so a draw is O(1) however large the set.
class PositionPicker {
 public:
  PositionPicker(size_t size, bool allow_repeats) : left_(size), allow_repeats_(allow_repeats) {}

  // There must be one left.
  size_t Next(std::mt19937_64& random) {
    const size_t slot = std::uniform_int_distribution<size_t>(0, left_ - 1)(random);
    if (allow_repeats_) return slot;
    const size_t position = PositionIn(slot);
    swapped_.insert_or_assign(slot, PositionIn(--left_));
    return position;
  }

 private:
  size_t PositionIn(size_t slot) const {
    const auto found = swapped_.find(slot);
    return found == swapped_.end() ? slot : found->second;
  }

  size_t left_;
  const bool allow_repeats_;
  absl::flat_hash_map<size_t, size_t> swapped_;
};

}  // namespace rung
