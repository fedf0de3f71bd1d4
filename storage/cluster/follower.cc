#include "storage/cluster/follower.h"

#include <algorithm>

#include "absl/strings/str_format.h"
#include "core/base/status.h"

namespace rung::storage {

absl::Status Follower::Poll(EffectSink apply) {
  absl::Status status = ReadState();
  const uint64_t last_committed = std::max(state_.head, committed_.sequence + 1) - 1;
  if (status.ok()) status = Play(last_committed, apply);
  caught_up_ = status.ok() && reader_.Reached(last_committed);
  // The leader may have been cut off too, and gets its full time to come back.
  if (!status.ok()) still_since_.reset();
  return status;
}

bool Follower::may_take_over() const {
  Duration wait = state_.owner.empty() ? Duration::zero() : kTakeoverSilence;
  if (recovered().format < kFormatVersion) wait += kOlderFormatHeadStart;
  return caught_up_ && silence_ >= wait;
}

absl::Status Follower::ReadState() {
  const SteadyTime asked = clock_();
  RUNG_ASSIGN_OR_RETURN(LogState state, log_.Describe());
  const bool same_writer = state.epoch == state_.epoch && state.owner == state_.owner;
  if (!still_since_ || !same_writer || state.head < committed_.sequence) {
    RUNG_RETURN_IF_ERROR(CheckNothingLost(state));
  }
  if (!still_since_ || !same_writer || state.head != state_.head) {
    heard_leader_ |= still_since_.has_value() && !state.owner.empty();
    still_since_ = clock_();
  }
  silence_ = std::max(asked - *still_since_, Duration::zero());
  state_ = std::move(state);
  return absl::OkStatus();
}

// The head alone would not tell, since a new writer may have filled the gap with other records.
absl::Status Follower::CheckNothingLost(const LogState& state) {
  if (committed_.sequence < state.floor) return absl::OkStatus();
  if (committed_.sequence <= state.head) {
    RUNG_ASSIGN_OR_RETURN(const auto records, log_.Read(committed_.sequence - 1, 1));
    if (!records.empty() && MarkOf(committed_.sequence, records.front()) == committed_) {
      return absl::OkStatus();
    }
  }
  return absl::DataLossError(
      absl::StrFormat("it has lost record %d, which it had committed", committed_.sequence));
}

absl::Status Follower::Play(uint64_t through, EffectSink apply) {
  RUNG_RETURN_IF_ERROR(reader_.Advance(through, apply));
  reader_.NoteFloor(state_.floor);
  const Mark& last = reader_.recovered().last;
  if (last.sequence > committed_.sequence) committed_ = last;
  return absl::OkStatus();
}

absl::StatusOr<Follower::Takeover> Follower::TakeOver(std::string_view node, EffectSink apply) {
  const SteadyTime start = clock_();
  RUNG_ASSIGN_OR_RETURN(const uint64_t epoch, log_.Acquire(state_, node));
  const absl::Status played = Play(state_.head, apply);
  if (IsTrimmed(played)) {
    // The head ends a restore. The follower that starts again must know that it may play it.
    RUNG_ASSIGN_OR_RETURN(const auto records, log_.Read(state_.head - 1, 1));
    if (!records.empty()) committed_ = MarkOf(state_.head, records.front());
  }
  RUNG_RETURN_IF_ERROR(played);
  return Takeover{epoch, start + kLease};
}

}  // namespace rung::storage
