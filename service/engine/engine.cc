#include "service/engine/engine.h"

#include <chrono>
#include <utility>

#include "absl/strings/str_format.h"
#include "storage/backup_file.h"

namespace rung::service {
namespace {

// A tick holds the lock this long at most, and then leaves it free for long enough that a thread
// asleep on it can wake and take it.
constexpr Duration kTickLength = std::chrono::microseconds(500);
constexpr Duration kTickRest = std::chrono::microseconds(100);

constexpr size_t kMostIdleJournalBytes = 4 << 20;

}  // namespace

template <typename Work>
void Engine::Locked(Work work) {
  std::unique_lock lock(mutex_);
  keyspace_.set_now(clock_.now());
  work();
  if (store_ != nullptr || !backups_.empty()) PublishEffects();
  // An alarm that is too early costs one idle tick, which is cheaper than moving it every time.
  if (const Deadlines alarm = Earliest(alarm_, dispatcher_.NextDeadlines()); alarm != alarm_) {
    clock_.SetAlarm(alarm_ = alarm);
  }
  Completions completions = dispatcher_.TakeCompletions();
  Garbage garbage = keyspace_.TakeGarbage();
  lock.unlock();

  reaper_.Free(std::move(garbage));
  Complete(std::move(completions));
}

void Engine::PublishEffects() {
  std::string& effects = keyspace_.journal().buffer();
  if (store_ != nullptr && !effects.empty()) store_->Add(effects);
  backups_.Add(effects);
  effects.clear();
  if (effects.capacity() > kMostIdleJournalBytes) effects.shrink_to_fit();
  keyspace_.journal().set_enabled(store_ != nullptr || !backups_.empty());
}

void Engine::Complete(Completions completions) {
  if (completions.empty()) return;
  auto reply = [this, completions = std::move(completions)](const absl::Status& committed) mutable {
    for (auto& [request, status] : completions) {
      slow_log_.End(*request);
      request->Done(committed.ok() ? std::move(status) : ShuttingDown());
    }
  };
  store_ == nullptr ? reply(absl::OkStatus()) : store_->AfterCommit(std::move(reply));
}

absl::StatusOr<storage::Recovered> Engine::Recover(storage::Log& log,
                                                   const storage::Store::Options& options) {
  keyspace_.set_now(clock_.now());
  RUNG_ASSIGN_OR_RETURN(store_, storage::Store::Open(log, keyspace_, options));
  keyspace_.journal().set_enabled(true);
  Locked([&] { keyspace_.Resume(); });
  return store_->recovered();
}

absl::StatusOr<WallTime> Engine::Restore(std::istream& backup) {
  if (store_ != nullptr && !store_->recovered().empty()) {
    return absl::FailedPreconditionError(
        "cannot be restored over existing data; give --data-dir a new folder, or drop --restore");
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
    while (StartHeldRequest()) {
    }
  }
  return status;
}

void Engine::CloseLog() {
  if (store_ != nullptr) store_->Close();
}

bool Engine::StartHeldRequest() {
  bool started = false;
  Locked([&] { started = !DiskBehind() && dispatcher_.StartHeld(); });
  return started;
}

void Engine::Submit(Request& request) {
  slow_log_.Begin(request);
  Locked([&] {
    dispatcher_.holding() || DiskBehind() ? dispatcher_.Hold(request) : dispatcher_.Start(request);
  });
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
  const std::lock_guard lock(mutex_);
  return dispatcher_.waiting();
}

std::optional<storage::Store::Stats> Engine::store_stats() {
  return store_ == nullptr ? std::nullopt : std::optional(store_->stats());
}

}  // namespace rung::service
