#include "service/cluster/node.h"

#include <cassert>
#include <chrono>
#include <utility>

#include "absl/functional/bind_front.h"
#include "absl/strings/str_format.h"
#include "service/log/logging.h"

namespace rung::service {
namespace {

constexpr Duration kPollInterval = std::chrono::milliseconds(10);
constexpr Duration kRetryInterval = std::chrono::milliseconds(100);
// Small enough that a slow database commits one well within a lease.
constexpr size_t kMaxRecordBytes = 1 << 20;

bool DatabaseAnswered(const absl::Status& status) {
  return status.ok() || storage::IsFenced(status) || storage::IsTrimmed(status);
}

}  // namespace

Node::Node(storage::RecordLog& log, Engine& engine, ClusterView& view,
           const storage::CheckpointPolicy& checkpoints, const storage::HistoryPolicy& history)
    : log_(log),
      engine_(engine),
      now_([&engine] { return engine.clock().now().steady; }),
      view_(view),
      store_options_{.checkpoints = checkpoints,
                     .max_record_bytes = kMaxRecordBytes,
                     .heartbeat_interval = storage::kHeartbeatInterval,
                     .history = history},
      self_(view.state().self) {
  ReloadAsFollower({});
}

Node::~Node() { Resign(); }

absl::Status Node::Join() {
  while (follower_ && !(follower_->caught_up() && follower_->heard_leader())) {
    RUNG_RETURN_IF_ERROR(Follow());
  }
  if (leading() || follower_->state().owner != self_) return absl::OkStatus();
  return absl::FailedPreconditionError(absl::StrFormat(
      "another node is leading as %s; give each its own address with --advertise", self_));
}

absl::Status Node::RunLog() {
  while (leading() || !stopping_.HasBeenNotified()) {
    if (leading()) {
      Lead();
    } else {
      RUNG_RETURN_IF_ERROR(Follow());
    }
  }
  return absl::OkStatus();
}

void Node::CloseLog() {
  stopping_.Notify();
  engine_.CloseLog();
}

void Node::ReloadAsFollower(storage::Mark committed) {
  role_.Reset();
  term_.reset();
  follower_.emplace(log_, now_, committed);
}

absl::Status Node::Follow() {
  assert(follower_ && !term_);
  const SteadyTime start = now_();
  absl::Status status = follower_->Poll(absl::bind_front(&ClusterRole::Replay, &role_));
  const bool caught_up = follower_->caught_up();
  if (caught_up) role_.SetLoaded();
  view_.Update([&](ClusterView::State& state) {
    // The owner may be an earlier process at this node's address.
    const std::string_view leader = follower_->leader() == self_ ? "" : follower_->leader();
    if (!leader.empty() && leader != state.leader) {
      Log(LogLevel::kInfo, "following", {{"leader", leader}});
    }
    state.leader = leader;
    state.epoch = follower_->state().epoch;
    state.position = follower_->recovered().last.sequence;
    if (caught_up) state.current_at = start;
    state.history =
        follower_->recovered().history.Reach(store_options_.history, engine_.clock().now().wall);
  });
  if (follower_->may_take_over()) status = TakeOver();
  if (!DatabaseAnswered(status) && !absl::IsUnavailable(status)) return status;

  SetReachable(status);
  if (storage::IsTrimmed(status)) {
    Log(LogLevel::kInfo, "the log has moved on to a checkpoint; loading that");
    ReloadAsFollower(follower_->committed());
  } else if (!leading() && (caught_up || !reachable_)) {
    Pause(reachable_ ? kPollInterval : kRetryInterval);
  }
  return absl::OkStatus();
}

absl::Status Node::TakeOver() {
  RUNG_ASSIGN_OR_RETURN(const storage::Follower::Takeover takeover,
                        follower_->TakeOver(self_, absl::bind_front(&ClusterRole::Replay, &role_)));
  const storage::Recovered recovered = follower_->recovered();
  follower_.reset();
  term_.emplace(log_, now_, static_cast<Listener&>(*this), takeover.epoch, recovered);
  role_.Lead(*term_, takeover.epoch, recovered, store_options_);
  view_.Update([&](ClusterView::State& state) {
    state.leader = self_;
    state.epoch = takeover.epoch;
  });
  OnCommitted(recovered.last.sequence, takeover.lease_end);
  Log(LogLevel::kInfo, "leading", {{"epoch", static_cast<int64_t>(takeover.epoch)}});
  return absl::OkStatus();
}

void Node::Lead() {
  // CloseLog() may have run before this term had a store to close.
  if (stopping_.HasBeenNotified()) engine_.CloseLog();
  const absl::Status status = engine_.RunLog();
  if (stopping_.HasBeenNotified()) return Resign();
  // Memory may hold writes that were never committed.
  Log(LogLevel::kWarn, "no longer leading; loading afresh", {{"cause", status.ToString()}});
  ReloadAsFollower(term_->committed());
}

void Node::Resign() {
  if (!leading()) return;
  role_.Suspend();
  if (reachable_ && term_->Resign().ok()) Log(LogLevel::kInfo, "handed over the lead");
  term_.reset();
}

void Node::OnCommitted(uint64_t sequence, SteadyTime lease_end) {
  SetReachable(absl::OkStatus());
  role_.ExtendLease(lease_end);
  view_.Update([&](ClusterView::State& state) {
    state.position = sequence;
    state.current_at = lease_end - storage::kLease;
  });
}

bool Node::OnStalled(const absl::Status& why) {
  if (reachable_) role_.Suspend();
  SetReachable(why);
  return Pause(kRetryInterval);
}

void Node::SetReachable(const absl::Status& status) {
  const bool reachable = DatabaseAnswered(status);
  if (std::exchange(reachable_, reachable) == reachable) return;
  view_.Update([&](ClusterView::State& state) { state.database_reachable = reachable; });
  if (reachable) return Log(LogLevel::kInfo, "the database is back");
  Log(LogLevel::kError, "cannot reach the database", {{"error", std::string(status.message())}});
}

bool Node::Pause(Duration length) const {
  return !stopping_.WaitForNotificationWithTimeout(absl::FromChrono(length));
}

}  // namespace rung::service
