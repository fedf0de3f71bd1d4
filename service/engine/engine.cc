#include "service/engine/engine.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "absl/strings/str_format.h"
#include "core/base/reason.h"
#include "service/engine/commit/burst.h"
#include "storage/backup/backup_file.h"

namespace rung::service {
namespace {

// A tick holds the lock this long at most, and then leaves it free for long enough that a thread
// asleep on it can wake and take it.
constexpr Duration kTickLength = std::chrono::microseconds(500);
constexpr Duration kTickRest = std::chrono::microseconds(100);

constexpr size_t kMostIdleJournalBytes = 4 << 20;

absl::Status LostTheLead() {
  return ErrorFor(Reason::kNotLeader,
                  "this node has lost the lead, or its place in the log; try again");
}

}  // namespace

template <typename Work>
void Engine::Locked(Work work) {
  MutexLock lock(mutex_);
  keyspace_.set_now(clock_.now());
  dispatcher_.set_standing(StandingAt(keyspace_.now().steady));
  work();
  std::shared_ptr<storage::Store> written = keyspace_.journal().buffer().empty() ? nullptr : store_;
  if (store_ != nullptr || !backups_.empty()) PublishEffects();
  // An alarm that is too early costs one idle tick, which is cheaper than moving it every time.
  if (const Deadlines alarm = Earliest(alarm_, dispatcher_.NextDeadlines()); alarm != alarm_) {
    clock_.SetAlarm(alarm_ = alarm);
  }
  Completions completions = dispatcher_.TakeCompletions();
  Garbage garbage = keyspace_.TakeGarbage();
  const auto may_go = [&](const Completion& done) {
    return dispatcher_.marks().SawOnlyCommitted(*done.request);
  };
  const std::shared_ptr<storage::Store> store =
      store_ == nullptr || std::ranges::all_of(completions, may_go) ? nullptr : store_;
  const uint64_t mark = dispatcher_.marks().latest();
  lock.Unlock();

  reaper_.Free(std::move(garbage));
  if (store == nullptr) {
    Complete(completions, absl::OkStatus());
  } else {
    store->AfterCommit(
        [this, mark, held = std::move(completions)](const absl::Status& status) mutable {
          if (status.ok()) dispatcher_.marks().SetCommitted(mark);
          Complete(held, status);
        });
  }
  if (written != nullptr) Burst::Commit(std::move(written));
}

void Engine::PublishEffects() {
  std::string& effects = keyspace_.journal().buffer();
  if (store_ != nullptr && !effects.empty()) {
    store_->Add(effects);
    dispatcher_.marks().Advance();
  }
  backups_.Add(effects);
  effects.clear();
  if (effects.capacity() > kMostIdleJournalBytes) effects.shrink_to_fit();
  keyspace_.journal().set_enabled(store_ != nullptr || !backups_.empty());
}

void Engine::Complete(Completions& completions, const absl::Status& committed) {
  for (auto& [request, status] : completions) {
    slow_log_.End(*request);
    const bool shows_no_data = request->needs == Standing::kNone || !status.ok();
    request->Done(committed.ok() || shows_no_data ? std::move(status) : NotCommitted());
  }
}

Standing Engine::StandingAt(SteadyTime now) const {
  if (now < lease_end_.load()) return Standing::kLeader;
  return loaded_ ? Standing::kReplica : Standing::kNone;
}

std::shared_ptr<storage::Store> Engine::store() {
  const MutexLock lock(mutex_);
  return store_;
}

absl::StatusOr<storage::Recovered> Engine::Recover(storage::RecordLog& log,
                                                   const storage::Store::Options& options) {
  keyspace_.set_now(clock_.now());
  RUNG_ASSIGN_OR_RETURN(store_, storage::Store::Open(log, keyspace_, options));
  keyspace_.journal().set_enabled(true);
  Locked([&] { keyspace_.Resume(); });
  return store_->recovered();
}

absl::StatusOr<WallTime> Engine::Restore(std::istream& backup) {
  if (store_ != nullptr && !store_->recovered().empty) {
    return absl::FailedPreconditionError(
        "cannot be restored over existing data; use a new folder or database, or drop --restore");
  }
  keyspace_.set_now(clock_.now());
  const auto load = [&](std::string_view effects) { return storage::Load(effects, keyspace_); };
  RUNG_ASSIGN_OR_RETURN(const WallTime taken, storage::ReadBackup(backup, load));
  if (store_ != nullptr) {
    if (const absl::Status saved = store_->CheckpointNow(); !saved.ok()) {
      return absl::UnavailableError(
          absl::StrFormat("cannot be written to the log: %s", saved.message()));
    }
  }
  Locked([&] { keyspace_.Resume(); });
  return taken;
}

absl::Status Engine::RunLog() {
  absl::Status status;
  while (store_ != nullptr && status.ok() && store_->AwaitWork()) {
    status = store_->Step(mutex_);
    const SteadyTime end = clock_.now().steady + kTickLength;
    while (StartHeldRequest() && (clock_.now().steady < end || !store_->HasWork())) {
    }
  }
  return status;
}

void Engine::CloseLog() {
  if (const auto open = store()) open->Close();
}

void Engine::Forget() {
  Locked([&] {
    lease_end_ = SteadyTime::min();
    loaded_ = suspended_ = false;
    store_ = nullptr;
    dispatcher_.Interrupt(LostTheLead());
    backups_.FailAll(LostTheLead());
    keyspace_.Clear();
  });
}

absl::Status Engine::Replay(std::string_view effects) {
  absl::Status status;
  Inspect([&](Keyspace& keyspace) { status = keyspace.Replay(effects); });
  return status;
}

void Engine::Lead(storage::RecordLog& log, uint64_t epoch, const storage::Recovered& recovered,
                  const storage::Store::Options& options) {
  Locked([&] {
    store_ = std::make_shared<storage::Store>(log, keyspace_, options, recovered, epoch);
    keyspace_.journal().set_enabled(true);
  });
}

void Engine::ExtendLease(SteadyTime end) {
  if (std::exchange(suspended_, false)) {
    store_->Resume();
    loaded_ = true;
  }
  // Workers could neither ack nor extend while there was no leader, so their leases start again.
  if (standing() != Standing::kLeader) Locked([&] { keyspace_.Resume(); });
  const SteadyTime former = lease_end_.exchange(end);
  // With no lease there were no timers, so tasks may have fallen due unnoticed.
  if (former <= clock_.now().steady) Locked([&] { dispatcher_.RecheckWaiters(); });
}

void Engine::Suspend() {
  suspended_ = true;
  lease_end_ = SteadyTime::min();
  Locked([&] { dispatcher_.Interrupt(LostTheLead()); });
  if (store_->Suspend(NotCommitted())) loaded_ = false;
}

bool Engine::StartHeldRequest() {
  if (!pushing_back_) return false;
  bool started = false;
  Locked([&] {
    started = !DiskBehind() && dispatcher_.StartHeld();
    pushing_back_ = dispatcher_.holding();
  });
  return started;
}

bool Engine::MustHold() {
  if (keyspace_.passive() || !(dispatcher_.holding() || DiskBehind())) return false;
  pushing_back_ = true;
  // Asked again, because the log thread may have caught up just before it could see that.
  return dispatcher_.holding() || DiskBehind();
}

void Engine::Submit(Request& request) {
  slow_log_.Begin(request);
  Locked([&] { MustHold() ? dispatcher_.Hold(request) : dispatcher_.Start(request); });
}

void Engine::Cancel(Request& request) {
  Locked([&] { dispatcher_.Cancel(request); });
}

void Engine::EndRevokedWaits() {
  Locked([&] { dispatcher_.EndRevokedWaits(); });
}

void Engine::Drain() {
  Locked([&] { dispatcher_.Drain(); });
}

void Engine::Tick() {
  Locked([&] {
    const SteadyTime end = keyspace_.now().steady + kTickLength;
    bool busy = dispatcher_.RunDue();
    while (busy && clock_.now().steady < end) busy = dispatcher_.RunDue();
    alarm_ = dispatcher_.NextDeadlines();
    const bool behind = alarm_.ReachedBy(keyspace_.now());
    clock_.SetAlarm(behind ? Deadlines{.steady = clock_.now().steady + kTickRest} : alarm_);
  });
}

void Engine::Inspect(absl::FunctionRef<void(Keyspace&)> look) {
  Locked([&] { dispatcher_.Inspect(look); });
}

size_t Engine::waiting() {
  const MutexLock lock(mutex_);
  return dispatcher_.waiting();
}

std::optional<storage::Store::Stats> Engine::store_stats() {
  const auto current = store();
  return current == nullptr ? std::nullopt : std::optional(current->stats());
}

}  // namespace rung::service
