#include "core/board/views/window.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "absl/numeric/int128.h"
#include "core/base/bytes.h"
#include "core/board/settings/decimal_sum.h"

namespace rung {
namespace {

constexpr double kLargestExactTerm = kExactLimit / (SeasonSettings::kMaxRolling + 2);

Standing ClampedSum(const Standing& a, const Standing& b) {
  constexpr double kLargest = std::numeric_limits<double>::max();
  Standing sum{std::clamp(DecimalSum(a.score, b.score), -kLargest, kLargest)};
  for (size_t i = 0; i < kMaxTiebreakers; ++i) {
    const absl::int128 exact = absl::int128(a.tiebreakers[i]) + b.tiebreakers[i];
    sum.tiebreakers[i] =
        static_cast<int64_t>(std::clamp<absl::int128>(exact, INT64_MIN, INT64_MAX));
  }
  return sum;
}

}  // namespace

std::string WindowSpec::Encode() const {
  return ByteWriter().Varint(first).Varint(last).Byte(summed).str();
}

std::optional<WindowSpec> WindowSpec::Decode(std::string_view bytes) {
  ByteReader in(bytes);
  const WindowSpec spec{in.Varint(), in.Varint(), in.Byte() != 0};
  const bool fits = spec.first <= spec.last && spec.last - spec.first < SeasonSettings::kMaxRolling;
  return in.done() && fits ? std::optional(spec) : std::nullopt;
}

Window::Window(const WindowSpec& spec, const BoardSettings& settings, const ZiplistLimits& limits)
    : spec_(spec),
      columns_(settings.columns),
      sources_(spec.last - spec.first + 1),
      ladder_(settings.columns, settings.rank_style, limits) {}

void Window::SetSource(uint64_t season, const Ladder* entries) {
  if (spec_.Covers(season)) sources_[season - spec_.first] = entries;
}

size_t Window::Extend(size_t steps) {
  size_t taken = 0;
  const auto take = [&](const RankedItem& item) {
    ++taken;
    if (!ladder_.Get(item.member)) taken += Recompute(item.member, std::nullopt);
    return taken < steps;
  };
  while (!complete() && taken < steps) {
    const Ladder* source = sources_[next_part_ / 2];
    const Ranked* part = nullptr;
    if (source != nullptr) part = next_part_ % 2 == 0 ? &source->visible() : source->hidden();
    cursor_ = part == nullptr ? 0 : part->Scan(cursor_, take);
    if (cursor_ == 0) ++next_part_;
  }
  return taken;
}

size_t Window::Update(std::string_view member, const SortKey* before, const Ladder::Stored* after) {
  if (after == nullptr) return Recompute(member, std::nullopt);
  NoteTerm(after->key);
  if (const std::optional<Ladder::Stored> old = ladder_.Get(member)) {
    if (spec_.summed ? UpdateSum(member, *old, before, *after)
                     : UpdateBest(member, *old, before, *after)) {
      return 0;
    }
  } else if (complete()) {
    ladder_.Put(member, *after);
    return 0;
  }
  return Recompute(member, after->hidden);
}

bool Window::UpdateSum(std::string_view member, const Ladder::Stored& total, const SortKey* before,
                       const Ladder::Stored& after) {
  const bool is_latest = SequenceOf(after.key) >= SequenceOf(total.key);
  const bool moved = before == nullptr || *before != after.key;
  Ladder::Stored next{total.key, after.hidden, is_latest ? after.metadata : total.metadata};
  if (moved) {
    if (!sums_are_exact_ || (before != nullptr && !is_latest)) return false;
    Standing sum = columns_.StandingOf(total.key);
    const Standing added = columns_.StandingOf(after.key);
    const Standing replaced = before == nullptr ? Standing{} : columns_.StandingOf(*before);
    sum.score += added.score - replaced.score;
    for (size_t i = 0; i < kMaxTiebreakers; ++i) {
      sum.tiebreakers[i] += added.tiebreakers[i] - replaced.tiebreakers[i];
    }
    next.key = columns_.KeyOf(sum);
    next.key[columns_.tie_words()] = SequenceOf(is_latest ? after.key : total.key);
  }
  ladder_.Put(member, next);
  return true;
}

bool Window::UpdateBest(std::string_view member, const Ladder::Stored& best, const SortKey* before,
                        const Ladder::Stored& after) {
  if (after.key <= best.key) {
    ladder_.Put(member, after);
  } else if (before != nullptr && *before == best.key) {
    return false;
  } else if (after.hidden != best.hidden) {
    ladder_.Put(member, {best.key, after.hidden, best.metadata});
  }
  return true;
}

size_t Window::Recompute(std::string_view member, std::optional<bool> hidden) {
  std::optional<Ladder::Stored> combined;
  for (const Ladder* source : sources_) {
    const auto entry = source == nullptr ? std::nullopt : source->Get(member);
    if (!entry) continue;
    NoteTerm(entry->key);
    combined = combined ? Combine(*combined, *entry) : *entry;
  }
  if (combined) {
    ladder_.Put(member, {combined->key, hidden.value_or(combined->hidden), combined->metadata});
  } else {
    ladder_.Erase(member);
  }
  return sources_.size();
}

Ladder::Stored Window::Combine(const Ladder::Stored& earlier, const Ladder::Stored& later) const {
  if (!spec_.summed) return later.key < earlier.key ? later : earlier;
  // A correction can make an earlier season's entry the latest to change.
  Ladder::Stored sum = SequenceOf(earlier.key) > SequenceOf(later.key) ? earlier : later;
  const uint64_t sequence = SequenceOf(sum.key);
  sum.key =
      columns_.KeyOf(ClampedSum(columns_.StandingOf(earlier.key), columns_.StandingOf(later.key)));
  sum.key[columns_.tie_words()] = sequence;
  return sum;
}

void Window::NoteTerm(const SortKey& key) {
  const auto is_exact = [](double term) {
    return std::trunc(term) == term && std::abs(term) <= kLargestExactTerm;
  };
  sums_are_exact_ &= is_exact(columns_.ScoreOf(key));
  for (size_t i = 0; i < columns_.tiebreakers.size(); ++i) {
    sums_are_exact_ &= is_exact(static_cast<double>(columns_.TiebreakerOf(key, i)));
  }
}

}  // namespace rung
