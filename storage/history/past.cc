#include "storage/history/past.h"

#include "absl/strings/str_format.h"
#include "core/base/status.h"

namespace rung::storage {

absl::Status Past::Step(EffectSink apply) {
  absl::Status status = reader_.Advance(head_, apply);
  // The connection may have been cut while it was idle.
  if (absl::IsUnavailable(status)) status = reader_.Advance(head_, apply);
  if (!IsTrimmed(status)) return status;
  return absl::OutOfRangeError(
      "that moment left the history while it was being read; choose a later one");
}

absl::StatusOr<Past> Past::RepeatableStep(EffectSink apply) {
  LogReader start = reader_.Bookmark();
  RUNG_RETURN_IF_ERROR(Step(apply));
  return Past(std::move(start), reader_.recovered().last.sequence);
}

absl::Status PastKey::Step(std::string& effects) {
  if (!picker_) return Search();
  Past& step = steps_.front().step;
  RUNG_RETURN_IF_ERROR(
      step.Step([&](std::string_view all) { return picker_->Pick(all, effects); }));
  if (step.finished()) steps_.pop_front();
  return absl::OkStatus();
}

absl::Status PastKey::Search() {
  if (!search_.finished()) {
    const uint64_t mentions = finder_.mentions();
    RUNG_ASSIGN_OR_RETURN(Past step, search_.RepeatableStep([&](std::string_view effects) {
      return finder_.Add(effects);
    }));
    steps_.push_back({std::move(step), finder_.mentions() > mentions});
    return absl::OkStatus();
  }
  if (!finder_.found()) {
    return absl::NotFoundError(absl::StrFormat(
        "there was no key \"%s\" at that moment; check the name, or choose an earlier one",
        finder_.key()));
  }
  picker_.emplace(*finder_.found());
  std::deque<Searched> needed;
  for (Searched& searched : steps_) {
    if (searched.mentions_key || finder_.renamed()) needed.push_back(std::move(searched));
  }
  steps_.swap(needed);
  return absl::OkStatus();
}

}  // namespace rung::storage
