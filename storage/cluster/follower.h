// Keeps up with a log that another server writes, and takes it over once that server is gone.
//
// The head may be visible and yet be lost when the database fails over. But a writer appends a
// record only after the one before it is committed, so a follower plays all but the head. Not
// thread-safe.

#pragma once

#include <optional>
#include <string_view>
#include <utility>

#include "absl/status/statusor.h"
#include "storage/cluster/timing.h"
#include "storage/log/record_log.h"
#include "storage/recovery.h"

namespace rung::storage {

class Follower {
 public:
  struct Takeover {
    uint64_t epoch = 0;
    SteadyTime lease_end;
  };

  // `committed` is the last record that this server has known to be committed, if there is one.
  Follower(RecordLog& log, SteadyClock clock, Mark committed = {})
      : log_(log), clock_(std::move(clock)), reader_(log), committed_(committed) {}

  // Looks at the log once, and plays a few records if it is behind. After Unavailable, call again.
  // After Trimmed, start again with a new follower and an empty keyspace. DataLoss includes a log
  // that no longer has what it had committed.
  absl::Status Poll(EffectSink apply);

  // All of these are as of the last Poll.
  const LogState& state() const { return state_; }
  const Recovered& recovered() const { return reader_.recovered(); }
  const Mark& committed() const { return committed_; }
  bool caught_up() const { return caught_up_; }
  // Whether the log has moved since the first look, which shows that its owner is alive.
  bool heard_leader() const { return heard_leader_; }
  // The owner, unless its lease has certainly ended.
  std::string_view leader() const { return silence_ < kLease ? state_.owner : std::string_view(); }
  bool may_take_over() const;

  // Becomes the writer, and plays the head, which is now committed. Fenced if the log has moved.
  absl::StatusOr<Takeover> TakeOver(std::string_view node, EffectSink apply);

 private:
  absl::Status ReadState();
  absl::Status CheckNothingLost(const LogState& state);
  absl::Status Play(uint64_t through, EffectSink apply);

  RecordLog& log_;
  SteadyClock clock_;
  LogReader reader_;
  Mark committed_;
  LogState state_;
  std::optional<SteadyTime> still_since_;  // None: the log has not been seen since it last failed.
  Duration silence_{0};
  bool caught_up_ = false;
  bool heard_leader_ = false;
};

}  // namespace rung::storage
