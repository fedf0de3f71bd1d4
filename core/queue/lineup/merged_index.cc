#include "core/queue/lineup/merged_index.h"

#include <algorithm>
#include <utility>

namespace rung {

size_t MergedIndex::size() const {
  size_t size = 0;
  for (const TaskIndex* part : parts_) size += part->size();
  return size;
}

MergedIndex::Entry MergedIndex::last() const {
  Entry last;
  for (const TaskIndex* part : parts_) {
    if (!part->empty()) last = std::max(last, part->last());
  }
  return last;
}

size_t MergedIndex::CountThrough(uint64_t time, size_t enough) const {
  size_t count = 0;
  for (const TaskIndex* part : parts_) count += part->CountThrough(time, enough - count);
  return count;
}

// The part with the earliest entry is followed until it passes the next entry of another.
void MergedIndex::VisitFrom(const Entry& start, absl::FunctionRef<bool(const Entry&)> visit) const {
  absl::InlinedVector<std::pair<Entry, const TaskIndex*>, 10> heads;
  for (const TaskIndex* part : parts_) {
    if (const std::optional<Entry> head = part->FirstFrom(start)) heads.emplace_back(*head, part);
  }
  for (bool wants_more = true; wants_more && !heads.empty();) {
    std::ranges::sort(heads, {}, [](const auto& head) { return head.first; });
    bool overtaken = false;
    heads[0].second->VisitFrom(Entry(heads[0].first), [&](const Entry& entry) {
      heads[0].first = entry;
      overtaken = heads.size() > 1 && entry > heads[1].first;
      return !overtaken && (wants_more = visit(entry));
    });
    if (!overtaken) heads.erase(heads.begin());
  }
}

std::optional<MergedIndex::Entry> MergedIndex::FirstFrom(const Entry& start) const {
  std::optional<Entry> first;
  for (const TaskIndex* part : parts_) {
    const std::optional<Entry> entry = part->FirstFrom(start);
    if (entry && (!first || *entry < *first)) first = entry;
  }
  return first;
}

}  // namespace rung
