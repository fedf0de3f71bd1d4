#include "core/queue/tasks/task_filter.h"

#include <algorithm>
#include <cstring>

#include "core/base/limits.h"
#include "core/base/status.h"
#include "core/queue/policy/limits.h"
#include "core/queue/tasks/task_store.h"

namespace rung {
namespace {

// A full page fits in one slice, unless it searches text.
constexpr size_t kWorkPerSlice = kMaxPageEntries;
constexpr size_t kBytesSearchedPerStep = 512;

}  // namespace

absl::Status TaskFilter::Check() const {
  RUNG_RETURN_IF_ERROR(CheckBytes("id_prefix", id_prefix.size(), kMaxTaskIdBytes));
  RUNG_RETURN_IF_ERROR(CheckBytes("group", group.size(), kMaxGroupBytes));
  return CheckBytes("contains", contains.size(), kMaxSearchBytes);
}

bool FilterSlice::used_up() const { return work_ >= kWorkPerSlice; }

bool FilterSlice::Matches(uint32_t task) {
  ++work_;
  if (!queue_.IdOf(task).starts_with(filter_.id_prefix)) return false;
  if (!filter_.group.empty() && queue_.GroupOf(task) != filter_.group) return false;
  const TaskRecord& record = queue_.record(task);
  if (filter_.contains.empty() || Search(record.payload())) return true;
  return std::ranges::any_of(record.progress().history.failures(),
                             [&](const FailedAttempt& failure) { return Search(failure.error); });
}

// Unlike std::string_view::find, memmem takes linear time whatever the text.
bool FilterSlice::Search(std::string_view text) {
  work_ += text.size() / kBytesSearchedPerStep;
  const std::string_view wanted = filter_.contains;
  return memmem(text.data(), text.size(), wanted.data(), wanted.size()) != nullptr;
}

}  // namespace rung
