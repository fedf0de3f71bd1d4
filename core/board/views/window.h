#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/board/ladder/ladder.h"

namespace rung {

// Which seasons a window ranks together, by number, and how.
struct WindowSpec {
  bool Covers(uint64_t season) const { return first <= season && season <= last; }

  std::string Encode() const;
  static std::optional<WindowSpec> Decode(std::string_view bytes);

  bool operator==(const WindowSpec&) const = default;

  uint64_t first = 0;
  uint64_t last = 0;
  bool summed = false;  // Otherwise each member's best entry counts.
};

// A run of seasons ranked as one. It is built in steps, and from the start it follows every change
// that it is told of.
//
// A member's entry depends only on its entries in those seasons. A sum has the sequence and the
// metadata of the latest of them, and is held at the end of its range if it would overflow. It logs
// nothing.
class Window {
 public:
  Window(const WindowSpec& spec, const BoardSettings& settings, const ZiplistLimits& limits);

  const WindowSpec& spec() const { return spec_; }
  Ladder& ladder() { return ladder_; }
  const Ladder& ladder() const { return ladder_; }
  bool complete() const { return next_part_ == 2 * sources_.size(); }

  // Says where a season's entries are, whenever that changes. Null stands for none.
  void SetSource(uint64_t season, const Ladder* entries);
  // Takes in more members, for about `steps` lookups. Returns how many it made.
  size_t Extend(size_t steps);
  // Call after a change in one of its seasons. Either entry is null if there is none; of the old
  // one, only the key is known. Returns how many lookups it made in the seasons.
  size_t Update(std::string_view member, const SortKey* before, const Ladder::Stored* after);

 private:
  // These two return false if the member's other entries have to be looked at.
  bool UpdateSum(std::string_view member, const Ladder::Stored& total, const SortKey* before,
                 const Ladder::Stored& after);
  bool UpdateBest(std::string_view member, const Ladder::Stored& best, const SortKey* before,
                  const Ladder::Stored& after);
  // Works the member's entry out from all of the seasons. `hidden` is the member's latest state.
  size_t Recompute(std::string_view member, std::optional<bool> hidden);
  Ladder::Stored Combine(const Ladder::Stored& earlier, const Ladder::Stored& later) const;
  void NoteTerm(const SortKey& key);
  uint64_t SequenceOf(const SortKey& key) const { return key[columns_.tie_words()]; }

  WindowSpec spec_;
  Columns columns_;
  std::vector<const Ladder*> sources_;  // Oldest first.
  Ladder ladder_;
  // While every term is whole and small, no sum rounds, so one term can be swapped for another.
  bool sums_are_exact_ = true;
  // How far the build has got. Each source has two parts: its visible and its hidden entries.
  size_t next_part_ = 0;
  uint64_t cursor_ = 0;
};

}  // namespace rung
