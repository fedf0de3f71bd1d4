#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "core/board/settings/settings.h"

namespace rung {

// Gives ranks to a run of entries, which come best first.
class Numbering {
 public:
  Numbering(const Columns& columns, RankStyle style)
      : tie_words_(columns.tie_words()), style_(style) {}

  // For a run that starts partway down: the rank of its first entry.
  int64_t Start(const SortKey& key, int64_t rank) {
    last_key_ = key;
    return last_rank_ = rank;
  }
  int64_t Next(const SortKey& key, size_t position) {
    if (style_ == RankStyle::kOrdinal) return position + 1;
    if (last_rank_ == 0) return Start(key, position + 1);
    const auto words = key.words.begin();
    if (std::equal(words, words + tie_words_, last_key_.words.begin())) return last_rank_;
    return Start(key, style_ == RankStyle::kDense ? last_rank_ + 1 : position + 1);
  }

 private:
  int tie_words_;
  RankStyle style_;
  SortKey last_key_;
  int64_t last_rank_ = 0;
};

}  // namespace rung
