#include "core/members/tally.h"

#include <bit>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "core/container/prefetch.h"
#include "core/container/string_table.h"

namespace rung {

template <typename Matches>
Tally::Slot& Tally::Probe(uint32_t hash, Matches matches) {
  for (size_t at = hash;; ++at) {
    Slot& slot = slots_[at & (slots_.size() - 1)];
    if (slot.place == kVacant || (slot.hash == hash && matches(slot.place))) return slot;
  }
}

// A lookup reads a slot, then its member's view, then the bytes. Each pass starts one of those
// reads for the whole batch.
void Tally::Prefetch(std::span<const Lookup> batch) {
  for (const Lookup& lookup : batch) PrefetchLine(&slots_[lookup.hash & (slots_.size() - 1)]);
  absl::InlinedVector<const ScoredMember*, kBatch> likely;
  for (const Lookup& lookup : batch) {
    const uint32_t place = Probe(lookup.hash, [](uint32_t) { return true; }).place;
    if (place != kVacant) PrefetchLine(likely.emplace_back(&members_[place]));
  }
  for (const ScoredMember* item : likely) PrefetchLine(item->member.data());
}

template <typename Visit>
void Tally::Join(const ScoreSource& input, Visit visit) {
  absl::InlinedVector<Lookup, kBatch> batch;
  const auto flush = [&] {
    Prefetch(batch);
    for (const Lookup& lookup : batch) {
      const auto same = [&](uint32_t place) {
        return members_[place].member == lookup.item.member;
      };
      visit(lookup, Probe(lookup.hash, same));
    }
    batch.clear();
  };
  input.ForEachScore([&](std::string_view member, double score) {
    batch.push_back({{member, score}, static_cast<uint32_t>(HashOf(member))});
    if (batch.size() == kBatch) flush();
    return true;
  });
  flush();
}

void Tally::Reserve(size_t members) {
  if (2 * members <= slots_.size()) return;
  for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(std::bit_ceil(2 * members)))) {
    if (slot.place != kVacant) Probe(slot.hash, [](uint32_t) { return false; }) = slot;
  }
  members_.reserve(slots_.size() / 2);
}

void Tally::Add(const ScoreSource& input, Visitor visit) {
  Reserve(members_.size() + input.member_count());
  Join(input, [&](const Lookup& lookup, Slot& slot) {
    if (slot.place == kVacant) {
      slot = {lookup.hash, static_cast<uint32_t>(members_.size())};
      members_.push_back(lookup.item);
    }
    visit(slot.place, lookup.item.score);
  });
}

void Tally::ForEachShared(const ScoreSource& input, Visitor visit) {
  // Asking the input for one member costs about as much as reading this many of its members.
  constexpr size_t kLookupCost = 4;
  if (input.member_count() <= kLookupCost * members_.size()) {
    return Join(input, [&](const Lookup& lookup, const Slot& slot) {
      if (slot.place != kVacant) visit(slot.place, lookup.item.score);
    });
  }
  for (size_t place = 0; place < members_.size(); ++place) {
    if (const std::optional<double> score = input.ScoreOf(members_[place].member))
      visit(place, *score);
  }
}

}  // namespace rung
