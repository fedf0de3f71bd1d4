#include "service/cluster/cluster_role.h"

#include <utility>

#include "core/base/reason.h"

namespace rung::service {
namespace {

absl::Status LostTheLead() {
  return ErrorFor(Reason::kNotLeader,
                  "this node has lost the lead, or its place in the log; try again");
}

}  // namespace

void ClusterRole::Reset() {
  engine_.SetLoaded(false);
  engine_.SetLeaseEnd(SteadyTime::min());
  suspended_ = false;
  engine_.SetStore(store_ = nullptr);
  engine_.Interrupt(LostTheLead());
  engine_.Inspect([&](Keyspace& keyspace) {
    engine_.backups().FailAll(LostTheLead());
    keyspace.Clear();
  });
}

absl::Status ClusterRole::Replay(std::string_view effects) {
  absl::Status status;
  engine_.Inspect([&](Keyspace& keyspace) { status = keyspace.Replay(effects); });
  return status;
}

void ClusterRole::Lead(storage::RecordLog& log, uint64_t epoch, const storage::Recovered& recovered,
                       const storage::Store::Options& options) {
  engine_.Inspect([&](Keyspace& keyspace) {
    store_ = std::make_shared<storage::Store>(log, keyspace, options, recovered, epoch);
  });
  engine_.SetStore(store_);
}

void ClusterRole::ExtendLease(SteadyTime end) {
  if (std::exchange(suspended_, false)) {
    store_->Resume();
    engine_.SetLoaded(true);
  }
  // Workers could neither ack nor extend while there was no leader, so their leases start again.
  if (engine_.authority() != Authority::kLeader) {
    engine_.Inspect([](Keyspace& keyspace) { keyspace.Resume(); });
  }
  // With no lease there were no timers, so tasks may have fallen due unnoticed.
  if (engine_.SetLeaseEnd(end) <= engine_.clock().now().steady) engine_.RecheckWaiters();
}

void ClusterRole::Suspend() {
  suspended_ = true;
  engine_.SetLeaseEnd(SteadyTime::min());
  engine_.Interrupt(LostTheLead());
  if (store_->Suspend(NotCommitted())) engine_.SetLoaded(false);
}

}  // namespace rung::service
