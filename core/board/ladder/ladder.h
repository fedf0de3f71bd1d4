#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "core/board/settings/settings.h"
#include "core/container/ranked.h"
#include "core/container/string_table.h"

namespace rung {

// The entries of one ranking, best first. Keys are laid out as Columns describes.
//
// An entry is either visible or hidden. A position counts the visible entries ahead, from 0; a rank
// is what players see, from 1. Hidden entries, metadata and dense ranks take no memory until they
// are used. It logs nothing, and is not thread-safe.
class Ladder {
 public:
  // The view is good until the ladder changes.
  struct Stored {
    SortKey key;
    bool hidden = false;
    std::string_view metadata;
  };

  Ladder(const Columns& columns, RankStyle style, const ZiplistLimits& limits);

  const Ranked& visible() const { return visible_; }
  // Null if it never had any.
  const Ranked* hidden() const { return extras_ ? &extras_->hidden : nullptr; }
  size_t size() const { return visible_.size() + (extras_ ? extras_->hidden.size() : 0); }
  size_t bytes() const;

  // For a hidden entry, the position is the one it would have.
  struct Found : Stored {
    size_t position;
  };
  std::optional<Found> Find(std::string_view member) const;
  // The same without the position, in O(1).
  std::optional<Stored> Get(std::string_view member) const;
  std::string_view MetadataOf(std::string_view member) const {
    const std::string* metadata = extras_ ? extras_->metadata.Find(member) : nullptr;
    return metadata == nullptr ? std::string_view() : *metadata;
  }

  // Each is O(log n), and O(1) for ordinal ranks.
  int64_t RankAt(const SortKey& key, size_t position) const;
  // Whether a visible entry ties with `key`.
  bool HasTieWith(const SortKey& key) const {
    return visible_.CountBelow(WithoutSequence(key)) != visible_.CountThrough(key, tie_words());
  }
  // The position of the first entry whose rank is `rank` or worse.
  size_t PositionOfRank(uint64_t rank) const;

  // As Ranked's, for the visible entries.
  void Reserve(size_t count) { visible_.Reserve(count, *limits_); }
  // Returns the entry's position.
  size_t Put(std::string_view member, const Stored& entry);
  void Erase(std::string_view member);
  // Dense ranks need an index, and this builds whatever part of it is missing.
  void SetRankStyle(RankStyle style);

  // Adds up to `count` more entries to that index, and returns how many: fewer once it is complete.
  // From the first call, every change keeps it up to date.
  size_t ExtendDenseIndex(size_t count);
  // Gives the index up, for the caller to free. The ranks must not be dense.
  Ranked TakeDenseIndex();
  size_t BytesPerDenseRank() const { return 40 + 24 * tie_words(); }
  size_t EstimateDenseIndexBytes() const;

 private:
  struct Extras {
    explicit Extras(int key_words) : hidden(key_words), distinct(key_words - 1) {}

    Ranked hidden;
    Ranked distinct;  // With dense ranks: one item for each standing that is visible.
    bool keeps_distinct = false;
    std::optional<SortKey> unindexed_from;  // None once `distinct` is complete.
    StringTable<std::string> metadata;
    size_t metadata_bytes = 0;
  };

  Extras& extras();
  bool keeps_distinct() const { return extras_ && extras_->keeps_distinct; }
  int tie_words() const { return visible_.width() - 1; }
  SortKey WithoutSequence(SortKey key) const;

  void SetMetadata(std::string_view member, std::string_view metadata);
  void EraseVisible(std::string_view member);
  void AddDistinct(const SortKey& key);

  Ranked visible_;
  std::unique_ptr<Extras> extras_;
  RankStyle style_;
  const ZiplistLimits* limits_;
};

}  // namespace rung
