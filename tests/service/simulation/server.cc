#include "tests/service/simulation/server.h"

#include <algorithm>

#include "storage/cluster/timing.h"
#include "storage/recovery.h"

namespace rung::service::simulation {
namespace {

// Small enough that a stall of the disk holds requests back, and that checkpoints are frequent.
const storage::Store::Options kSmallStore{
    .checkpoints = {.min_bytes = 40'000, .min_slice_bytes = 4'000, .max_slice_bytes = 16'000},
    .max_waiting_bytes = 3'000,
    .disk = {.reserve_bytes = 200'000}};

}  // namespace

Server::Server(uint64_t seed)
    : engine_({.seed = seed, .request_id_ttl = 10s}, *this, {.memory = kMemoryLimit}, this) {
  engine_.Inspect([this](Keyspace& keyspace) { keyspace_ = &keyspace; });
}

Now Server::now() const {
  const Duration worked = kStepCost * (keyspace_ == nullptr ? 0 : keyspace_->work());
  return {base_.wall + worked, base_.steady + worked};
}

int64_t Server::CountMembers() const {
  int64_t members = 0;
  for (const Census::OfType& type : keyspace_->census().types) members += type.members;
  return members;
}

size_t Server::InUse() const {
  if (!members_at_limit_) return 0;
  return kMemoryLimit + (members_ - *members_at_limit_) * kMemberBytes;
}

void Server::SetMemoryFull(bool full) {
  members_at_limit_ = full ? std::optional(members_) : std::nullopt;
}

void Server::Timed(absl::FunctionRef<void()> call) {
  const SteadyTime start = now().steady;
  call();
  longest_call_ = std::max(longest_call_, now().steady - start);
  members_ = CountMembers();
}

void Server::Pass(Duration span) {
  const SteadyTime end = now().steady + span;
  while (now().steady < end) {
    if (alarm_.ReachedBy(now())) Timed([&] { engine_.Tick(); });
    for (; !answered_.empty(); answered_.pop_front()) answered_.front()->Answer();
    const Duration idle =
        std::clamp<Duration>(std::min(alarm_.steady, end) - now().steady, 1us, 1ms);
    base_ = {base_.wall + idle, base_.steady + idle};
  }
}

absl::Status Server::Commit() {
  const SteadyTime lease_end = now().steady + storage::kLease;
  RUNG_RETURN_IF_ERROR(engine_.Commit(*engine_.store()));
  Timed([&] { role_.ExtendLease(lease_end); });
  return absl::OkStatus();
}

absl::Status Server::Restart() {
  role_.Reset();
  RUNG_ASSIGN_OR_RETURN(const storage::LogState state, log_.Describe());
  const auto replay = [&](std::string_view effects) { return role_.Replay(effects); };
  RUNG_ASSIGN_OR_RETURN(const storage::Recovered found, storage::Recover(log_, state.head, replay));
  RUNG_ASSIGN_OR_RETURN(const uint64_t epoch, log_.Acquire(state, "node"));
  role_.SetLoaded();
  Timed([&] { role_.Lead(log_, epoch, found, kSmallStore); });
  return Commit();
}

}  // namespace rung::service::simulation
