#include "core/board/views/contributions.h"

#include <algorithm>
#include <utility>

#include "core/base/bytes.h"

namespace rung {

uint64_t Contributions::LatestSequence() const {
  if (indexes_) return indexes_->by_sequence.At(size() - 1).key[0];
  return std::ranges::max_element(list_, {}, &Listed::sequence)->sequence;
}

size_t Contributions::VisitAfter(const SortKey& after, ItemVisitor visit) const {
  if (indexes_) {
    const size_t before = indexes_->by_key.CountThrough(after, 2);
    indexes_->by_key.Visit(before, size(), Direction::kForward, visit);
    return before;
  }
  std::vector<RankedItem> rest;
  for (const auto& [member, amount, sequence] : list_) {
    if (const SortKey key{amount, sequence}; key > after) rest.push_back({key, member});
  }
  std::ranges::sort(rest, {}, &RankedItem::key);
  for (const RankedItem& item : rest) {
    if (!visit(item)) break;
  }
  return size() - rest.size();
}

void Contributions::Put(std::string_view member, const SortKey& key) {
  if (indexes_) return indexes_->Put(member, key);
  if (const auto old = FindListed(member); old != list_.end()) {
    old->amount = key[0];
    old->sequence = key[1];
    return;
  }
  list_.push_back({std::string(member), key[0], key[1]});
  if (list_.size() <= kMostListed) return;
  indexes_ = std::make_unique<Indexes>();
  for (const Listed& listed : std::exchange(list_, {})) {
    indexes_->Put(listed.member, {listed.amount, listed.sequence});
  }
}

void Contributions::Erase(std::string_view member) {
  if (indexes_) {
    indexes_->by_key.Erase(member);
    indexes_->by_sequence.Erase(member);
  } else {
    list_.erase(FindListed(member));
  }
}

void Contributions::Indexes::Put(std::string_view member, const SortKey& key) {
  constexpr ZiplistLimits kAlwaysATree{.max_entries = 0};
  by_key.Put(member, key, kAlwaysATree);
  by_sequence.Put(member, {key[1]}, kAlwaysATree);
}

std::vector<Contributions::Listed>::iterator Contributions::FindListed(std::string_view member) {
  return std::ranges::find_if(
      list_, [&](const Listed& listed) { return SameBytes(listed.member, member); });
}

}  // namespace rung
