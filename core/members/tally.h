#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/set/score_source.h"

namespace rung {

// The members that a union, an intersection or a difference has gathered so far, as views into its
// inputs.
//
// Joining large inputs costs little but cache misses, so this table, unlike a general one, takes a
// whole input at a time and overlaps the misses of many lookups.
class Tally {
 public:
  // `place` indexes members(), and `score` is the member's in the input.
  using Visitor = absl::FunctionRef<void(size_t place, double score)>;

  // The caller keeps their scores.
  std::vector<ScoredMember>& members() { return members_; }

  // Visits every member of the input, after appending it to members() if it is new.
  void Add(const ScoreSource& input, Visitor visit);
  // Visits the members that both have, in time that follows the smaller of the two.
  void ForEachShared(const ScoreSource& input, Visitor visit);

 private:
  static constexpr uint32_t kVacant = UINT32_MAX;
  static constexpr size_t kBatch = 64;

  struct Slot {
    uint32_t hash = 0;
    uint32_t place = kVacant;
  };
  struct Lookup {
    ScoredMember item;
    uint32_t hash;
  };

  void Reserve(size_t members);
  // Visits each member of the input with its slot, or the vacant one where it belongs.
  template <typename Visit>
  void Join(const ScoreSource& input, Visit visit);
  void Prefetch(std::span<const Lookup> batch);
  template <typename Matches>
  Slot& Probe(uint32_t hash, Matches matches);

  std::vector<ScoredMember> members_;
  std::vector<Slot> slots_{2};  // A power of two, at most half in use; probed linearly.
};

}  // namespace rung
