#include "core/queue/lineup/task_index.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace rung {
namespace {

constexpr size_t kFullRun = 128;
constexpr size_t kSparsePair = 48;
constexpr TaskIndex::Entry kLastEntry{UINT64_MAX, UINT64_MAX, UINT32_MAX};

}  // namespace

size_t TaskIndex::CountThrough(uint64_t time, size_t enough) const {
  size_t count = 0;
  for (auto at = runs_.begin(); at != runs_.end() && count < enough; ++at) {
    const auto& [bound, run] = *at;
    if (bound.time > time) {
      count += std::ranges::upper_bound(run, time, {}, &Entry::time) - run.begin();
      break;
    }
    count += run.size();
  }
  return std::min(count, enough);
}

void TaskIndex::VisitFrom(const Entry& start, absl::FunctionRef<bool(const Entry&)> visit) const {
  for (auto at = runs_.lower_bound(start); at != runs_.end(); ++at) {
    const Run& run = at->second;
    if (!std::all_of(std::ranges::lower_bound(run, start), run.end(), visit)) return;
  }
}

std::optional<TaskIndex::Entry> TaskIndex::FirstFrom(const Entry& start) const {
  std::optional<Entry> found;
  VisitFrom(start, [&](const Entry& entry) {
    found = entry;
    return false;
  });
  return found;
}

void TaskIndex::Insert(const Entry& entry) {
  auto at = runs_.lower_bound(entry);
  if (at == runs_.end()) at = runs_.emplace_hint(at, kLastEntry, Run());
  Run& run = at->second;
  capacity_ -= run.capacity();
  // Most tasks join the end of the line.
  const bool last = run.empty() || run.back() < entry;
  run.insert(last ? run.end() : std::ranges::lower_bound(run, entry), entry);
  capacity_ += run.capacity();
  ++size_;
  if (run.size() < kFullRun) return;

  Run lower_half(run.begin(), run.begin() + kFullRun / 2);
  capacity_ -= run.capacity();
  run = Run(run.begin() + kFullRun / 2, run.end());
  capacity_ += lower_half.capacity() + run.capacity();
  const Entry bound = lower_half.back();
  runs_.emplace_hint(at, bound, std::move(lower_half));
}

void TaskIndex::Erase(const Entry& entry) {
  // Most leave from its front.
  const bool is_first = entry == first();
  const auto at = is_first ? runs_.begin() : runs_.lower_bound(entry);
  Run& run = at->second;
  run.erase(is_first ? run.begin() : std::ranges::lower_bound(run, entry));
  --size_;
  if (run.size() <= run.capacity() / 8) {
    capacity_ -= run.capacity();
    run.shrink_to_fit();
    capacity_ += run.capacity();
  }
  if (run.empty()) {
    runs_.erase(at);
  } else if (run.size() < kSparsePair && !MergeIfSparse(at) && at != runs_.begin()) {
    MergeIfSparse(std::prev(at));
  }
}

bool TaskIndex::MergeIfSparse(Runs::iterator at) {
  const auto next = std::next(at);
  if (next == runs_.end() || at->second.size() + next->second.size() > kSparsePair) return false;
  Run& merged = next->second;
  capacity_ -= at->second.capacity() + merged.capacity();
  merged.insert(merged.begin(), at->second.begin(), at->second.end());
  capacity_ += merged.capacity();
  runs_.erase(at);
  return true;
}

}  // namespace rung
