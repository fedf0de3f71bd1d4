// What a member has achieved, and how that becomes a sort key.
#pragma once

#include <array>
#include <cstdint>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "core/container/sort_key.h"

namespace rung {

inline constexpr size_t kMaxTiebreakers = 3;

enum class Order : uint8_t { kDescending, kAscending };

// A score and its tiebreakers. Those that a board does not have are zero.
struct Standing {
  bool operator==(const Standing&) const = default;

  double score = 0;
  std::array<int64_t, kMaxTiebreakers> tiebreakers{};
};

// How scores are added: a board's as the decimals that were written, a sorted set's as Redis does.
enum class Arithmetic : uint8_t { kDecimal, kBinary };

// Column by column. Fails with OutOfRange if a tiebreaker would overflow, if the score would lose
// whole points to rounding, or if it would swallow the increment altogether.
absl::StatusOr<Standing> Sum(const Standing& total, const Standing& increment,
                             Arithmetic arithmetic = Arithmetic::kDecimal);

// The columns of a board, each with its direction.
//
// A key is one word for each column, best first, and then a sequence number that says who got there
// first. Its `tie_words` are the ones that entries share when they tie.
struct Columns {
  int tie_words() const { return 1 + static_cast<int>(tiebreakers.size()); }
  int key_words() const { return tie_words() + 1; }

  // With sequence 0, which no entry has, so it sorts before all who have this standing.
  SortKey KeyOf(const Standing& standing) const {
    SortKey key{ScoreToWord(score == Order::kAscending ? standing.score : -standing.score)};
    for (int i = 1; i < tie_words(); ++i) {
      key[i] = IntToWord(Fold(tiebreakers[i - 1], standing.tiebreakers[i - 1]));
    }
    return key;
  }
  double ScoreOf(const SortKey& key) const {
    // Subtracting, unlike negating, never gives a negative zero.
    return score == Order::kAscending ? WordToScore(key[0]) : 0 - WordToScore(key[0]);
  }
  int64_t TiebreakerOf(const SortKey& key, size_t i) const {
    return Fold(tiebreakers[i], WordToInt(key.words[i + 1]));
  }
  Standing StandingOf(const SortKey& key) const {
    Standing standing{ScoreOf(key)};
    for (size_t i = 0; i < tiebreakers.size(); ++i) standing.tiebreakers[i] = TiebreakerOf(key, i);
    return standing;
  }

  bool operator==(const Columns&) const = default;

  Order score = Order::kDescending;
  absl::InlinedVector<Order, kMaxTiebreakers> tiebreakers;

 private:
  static int64_t Fold(Order order, int64_t value) {
    return order == Order::kAscending ? value : ~value;
  }
};

}  // namespace rung
