#include "core/board/ladder/ladder.h"

#include <utility>

namespace rung {
namespace {

// A member of a Ranked needs a name of its own, so a standing is named by its bytes.
std::string_view NameOfStanding(const SortKey& key, int tie_words) {
  return {reinterpret_cast<const char*>(key.words.data()), tie_words * sizeof(uint64_t)};
}

}  // namespace

Ladder::Ladder(const Columns& columns, RankStyle style, const ZiplistLimits& limits)
    : visible_(columns.key_words()), style_(RankStyle::kOrdinal), limits_(&limits) {
  SetRankStyle(style);
}

size_t Ladder::bytes() const {
  if (!extras_) return visible_.bytes();
  return visible_.bytes() + sizeof(Extras) + extras_->hidden.bytes() + extras_->distinct.bytes() +
         extras_->metadata.bytes() + extras_->metadata_bytes;
}

std::optional<Ladder::Found> Ladder::Find(std::string_view member) const {
  if (const std::optional<Placement> place = visible_.Locate(member)) {
    return Found{{place->key, false, MetadataOf(member)}, place->rank};
  }
  const std::optional<SortKey> key = extras_ ? extras_->hidden.Find(member) : std::nullopt;
  if (!key) return std::nullopt;
  return Found{{*key, true, MetadataOf(member)}, visible_.CountBelow(*key)};
}

std::optional<Ladder::Stored> Ladder::Get(std::string_view member) const {
  if (const std::optional<SortKey> key = visible_.Find(member)) {
    return Stored{*key, false, MetadataOf(member)};
  }
  const std::optional<SortKey> key = extras_ ? extras_->hidden.Find(member) : std::nullopt;
  return key ? std::optional(Stored{*key, true, MetadataOf(member)}) : std::nullopt;
}

int64_t Ladder::RankAt(const SortKey& key, size_t position) const {
  if (style_ == RankStyle::kOrdinal) return position + 1;
  const Ranked& ahead = style_ == RankStyle::kDense ? extras_->distinct : visible_;
  return ahead.CountBelow(WithoutSequence(key)) + 1;
}

size_t Ladder::PositionOfRank(uint64_t rank) const {
  if (rank <= 1 || style_ == RankStyle::kOrdinal) return rank - 1;
  const Ranked& ahead = style_ == RankStyle::kDense ? extras_->distinct : visible_;
  if (rank > ahead.size()) return visible_.size();
  // Whoever ties with the last of those ahead shares that better rank.
  return visible_.CountThrough(ahead.At(rank - 2).key, tie_words());
}

size_t Ladder::Put(std::string_view member, const Stored& entry) {
  if (!extras_ && !entry.hidden && entry.metadata.empty()) {
    return visible_.Put(member, entry.key, *limits_);
  }
  SetMetadata(member, entry.metadata);
  if (entry.hidden || keeps_distinct()) EraseVisible(member);
  if (entry.hidden) {
    extras_->hidden.Put(member, entry.key, *limits_);
    return visible_.CountBelow(entry.key);
  }
  extras_->hidden.Erase(member);
  if (keeps_distinct()) AddDistinct(entry.key);
  return visible_.Put(member, entry.key, *limits_);
}

void Ladder::Erase(std::string_view member) {
  EraseVisible(member);
  if (!extras_) return;
  extras_->hidden.Erase(member);
  SetMetadata(member, {});
}

void Ladder::SetRankStyle(RankStyle style) {
  style_ = style;
  if (style == RankStyle::kDense) ExtendDenseIndex(visible_.size() + 1);
}

size_t Ladder::ExtendDenseIndex(size_t count) {
  if (count == 0) return 0;
  std::optional<SortKey>& from = extras().unindexed_from;
  if (!std::exchange(extras_->keeps_distinct, true)) from.emplace();
  if (!from) return 0;
  const size_t first = visible_.CountBelow(*from);
  size_t added = 0;
  visible_.Visit(first, count, Direction::kForward, [&](const RankedItem& item) {
    AddDistinct(item.key);
    ++added;
    return true;
  });
  const size_t end = first + added;
  from = end < visible_.size() ? std::optional(visible_.At(end).key) : std::nullopt;
  return added;
}

Ranked Ladder::TakeDenseIndex() {
  if (!extras_) return Ranked(tie_words());
  extras_->keeps_distinct = false;
  return std::exchange(extras_->distinct, Ranked(tie_words()));
}

size_t Ladder::EstimateDenseIndexBytes() const {
  constexpr size_t kSamples = 32;
  const size_t stride = visible_.size() / kSamples;
  if (stride < kSamples) return visible_.size() * BytesPerDenseRank();
  // An entry that ties with n - 1 others stands for 1/n of a rank.
  double ranks = 0;
  for (size_t i = 0; i < kSamples; ++i) {
    const SortKey key = WithoutSequence(visible_.At(i * stride + stride / 2).key);
    const size_t tied = visible_.CountThrough(key, tie_words()) - visible_.CountBelow(key);
    ranks += static_cast<double>(stride) / static_cast<double>(tied);
  }
  return static_cast<size_t>(ranks) * BytesPerDenseRank();
}

Ladder::Extras& Ladder::extras() {
  if (!extras_) extras_ = std::make_unique<Extras>(visible_.width());
  return *extras_;
}

SortKey Ladder::WithoutSequence(SortKey key) const {
  key[tie_words()] = 0;
  return key;
}

void Ladder::SetMetadata(std::string_view member, std::string_view metadata) {
  Extras& all = extras();
  const std::string_view old = MetadataOf(member);
  if (old == metadata) return;
  all.metadata_bytes += metadata.size() - old.size();
  if (metadata.empty()) {
    all.metadata.Erase(member);
  } else {
    all.metadata[member] = std::string(metadata);
  }
}

void Ladder::EraseVisible(std::string_view member) {
  const std::optional<SortKey> key = visible_.Find(member);
  if (!key) return;
  visible_.Erase(member);
  if (keeps_distinct() && !HasTieWith(*key)) {
    extras_->distinct.Erase(NameOfStanding(*key, tie_words()));
  }
}

void Ladder::AddDistinct(const SortKey& key) {
  const std::string_view name = NameOfStanding(key, tie_words());
  if (!extras_->distinct.Find(name)) extras_->distinct.Put(name, WithoutSequence(key), *limits_);
}

}  // namespace rung
