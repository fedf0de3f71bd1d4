#pragma once

#include <array>
#include <bit>
#include <compare>
#include <cstdint>
#include <string_view>

namespace rung {

// What a ranked container orders by: unsigned words, compared in turn, lowest first. A container
// stores as many words as its width, and the rest must be zero.
struct SortKey {
  static constexpr int kMaxWidth = 5;

  uint64_t& operator[](int word) { return words[word]; }
  uint64_t operator[](int word) const { return words[word]; }
  auto operator<=>(const SortKey&) const = default;

  std::array<uint64_t, kMaxWidth> words{};
};

// The view is good until its container changes.
struct RankedItem {
  SortKey key;
  std::string_view member;
};

// Where a member stands. Ranks start at 0.
struct Placement {
  SortKey key;
  size_t rank;
};

inline constexpr uint64_t kSignBit = uint64_t{1} << 63;

// A word that orders as the score does; for highest first, pass the negated score. The two zeros
// give one word, and whole scores keep their trailing zero bytes, which a ziplist leaves out.
// The score must not be NaN.
constexpr uint64_t ScoreToWord(double score) {
  const auto bits = std::bit_cast<uint64_t>(score);
  return bits & kSignBit ? -bits : bits | kSignBit;
}
constexpr double WordToScore(uint64_t word) {
  return std::bit_cast<double>(word & kSignBit ? word ^ kSignBit : -word);
}

// A word that orders as the integer does; for highest first, pass ~value.
constexpr uint64_t IntToWord(int64_t value) { return static_cast<uint64_t>(value) ^ kSignBit; }
constexpr int64_t WordToInt(uint64_t word) { return static_cast<int64_t>(word ^ kSignBit); }

template <typename TimePoint>
constexpr uint64_t TimeToWord(TimePoint time) {
  return IntToWord(time.time_since_epoch().count());
}
template <typename TimePoint>
constexpr TimePoint WordToTime(uint64_t word) {
  return TimePoint(typename TimePoint::duration(WordToInt(word)));
}

}  // namespace rung
