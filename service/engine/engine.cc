#include "service/engine/engine.h"

#include <algorithm>
#include <chrono>
#include <string>
#include <utility>

#include "absl/strings/str_format.h"
#include "service/engine/commit/burst.h"
#include "service/log/logging.h"

namespace rung::service {
namespace {

// A tick holds the lock this long at most, and then leaves it free for long enough that a thread
// asleep on it can wake and take it.
constexpr Duration kTickLength = std::chrono::microseconds(500);
constexpr Duration kTickRest = std::chrono::microseconds(100);
// While the disk is behind, the work that waits for it is tried again this often. Waking it from
// the log thread would make that thread wait for the lock.
constexpr Duration kDiskPollInterval = std::chrono::microseconds(500);

constexpr size_t kMostIdleJournalBytes = 4 << 20;

// Without its member, since no erasure could reach this line.
void LogAuditEntry(const AuditEntry& entry) {
  const std::string detail =
      entry.deleted_type.empty()
          ? entry.detail
          : absl::StrFormat("deleted a %s of size %d", entry.deleted_type, entry.deleted_size);
  Log(LogLevel::kInfo, "audit",
      {{"caller", entry.caller},
       {"action", entry.action},
       {entry.key.empty() ? "prefix" : "key", entry.key.empty() ? entry.prefix : entry.key},
       {"detail", detail},
       {"undo_time", FormatMoment(entry.undo_time())}});
}

}  // namespace

Engine::Engine(const Keyspace::Options& options, Clock& clock, const Limits& limits,
               const Heap* heap)
    : clock_(clock),
      limits_(limits),
      heap_(heap),
      keyspace_(options),
      memory_(keyspace_, limits, heap),
      dispatcher_(keyspace_, limits, memory_),
      backups_(limits.backup_memory()) {
  keyspace_.OnWarning([this](std::string_view message, std::string_view key) {
    warnings_.Warn(message, {{"key", key}});
  });
  keyspace_.audit_trail().OnEntry(LogAuditEntry);
}

template <typename Work>
void Engine::Locked(Work work) {
  MutexLock lock(mutex_);
  keyspace_.set_now(clock_.now());
  clock_steps_.Observe(keyspace_.now());
  dispatcher_.set_authority(AuthorityAt(keyspace_.now().steady));
  work(dispatcher_);
  std::shared_ptr<storage::Store> written = keyspace_.journal().buffer().empty() ? nullptr : store_;
  PublishEffects();
  // An alarm that is too early costs one idle tick, which is cheaper than moving it every time.
  if (const Deadlines alarm = Earliest(alarm_, dispatcher_.NextDeadlines()); alarm != alarm_) {
    clock_.SetAlarm(alarm_ = alarm);
  }
  Completions completions = dispatcher_.TakeCompletions();
  Garbage garbage = keyspace_.TakeGarbage();
  WriteMarks& marks = dispatcher_.marks();
  const auto may_go = [&](const Completion& done) {
    return done.request->needs == Authority::kNone || marks.SawOnlyCommitted(*done.request);
  };
  const std::shared_ptr<storage::Store> store =
      store_ == nullptr || std::ranges::all_of(completions, may_go) ? nullptr : store_;
  const uint64_t mark = marks.latest();
  lock.Unlock();

  reaper_.Free(std::move(garbage));
  if (store == nullptr) {
    Complete(completions, absl::OkStatus());
  } else {
    store->AfterCommit(
        [this, &marks, mark, held = std::move(completions)](const absl::Status& status) mutable {
          if (status.ok()) marks.SetCommitted(mark);
          Complete(held, status);
        });
  }
  if (written != nullptr) Burst::Commit(std::move(written));
}

void Engine::PublishEffects() {
  if (std::string& effects = keyspace_.journal().buffer(); !effects.empty()) {
    if (store_ != nullptr) store_->Add(effects);
    dispatcher_.marks().Advance();
    backups_.Add(effects);
    effects.clear();
    if (effects.capacity() > kMostIdleJournalBytes) effects.shrink_to_fit();
  }
  memory_.set_backup_bytes(backups_.unread_bytes());
  keyspace_.journal().set_enabled(store_ != nullptr || !backups_.empty());
}

void Engine::Complete(Completions& completions, const absl::Status& committed) {
  for (auto& [request, status] : completions) {
    slow_log_.End(*request);
    const bool shows_no_data = request->needs == Authority::kNone || !status.ok();
    request->Done(committed.ok() || shows_no_data ? std::move(status) : NotCommitted());
  }
}

Authority Engine::AuthorityAt(SteadyTime now) const {
  if (now < lease_end_.load()) return Authority::kLeader;
  return loaded_ ? Authority::kReplica : Authority::kNone;
}

void Engine::Submit(Request& request) {
  slow_log_.Begin(request);
  Locked([&](Dispatcher& dispatcher) { dispatcher.Submit(request); });
}

void Engine::Cancel(Request& request) {
  Locked([&](Dispatcher& dispatcher) { dispatcher.Cancel(request); });
}

void Engine::EndRevokedWaits() {
  Locked([](Dispatcher& dispatcher) { dispatcher.EndRevokedWaits(); });
}

void Engine::Interrupt(const absl::Status& why) {
  Locked([&](Dispatcher& dispatcher) { dispatcher.Interrupt(why); });
}

void Engine::Drain() {
  Locked([](Dispatcher& dispatcher) { dispatcher.Drain(); });
}

void Engine::RecheckWaiters() {
  Locked([](Dispatcher& dispatcher) { dispatcher.RecheckWaiters(); });
}

void Engine::Tick() {
  Locked([&](Dispatcher& dispatcher) {
    mutex_.AssumeHeld();
    const SteadyTime end = keyspace_.now().steady + kTickLength;
    bool busy = dispatcher.RunDue();
    while (busy && clock_.now().steady < end) busy = dispatcher.RunDue();
    alarm_ = dispatcher.NextDeadlines();
    const Deadlines after_rest{.steady =
                                   clock_.now().steady + (busy ? kTickRest : kDiskPollInterval)};
    clock_.SetAlarm(alarm_.ReachedBy(keyspace_.now()) ? after_rest : alarm_);
  });
}

void Engine::Inspect(absl::FunctionRef<void(Keyspace&)> use) {
  Locked([&](Dispatcher& dispatcher) { dispatcher.Inspect(use); });
}

EngineStats Engine::StatsUnderLock() {
  mutex_.AssumeHeld();
  return {.memory = memory_.Use(),
          .waiting = dispatcher_.waiting(),
          .held = dispatcher_.held(),
          .clock_steps = clock_steps_.count(),
          .store = store_ == nullptr ? std::nullopt : std::optional(store_->stats()),
          .last_backup = LastBackup::In(keyspace_)};
}

storage::Backups& Engine::backups() {
  mutex_.AssumeHeld();
  return backups_;
}

void Engine::SetStore(std::shared_ptr<storage::Store> store) {
  Locked([&](Dispatcher& dispatcher) {
    mutex_.AssumeHeld();
    store_ = std::move(store);
    dispatcher.set_store(store_.get());
    if (store_) clock_steps_.CompareWithLog(store_->recovered().wall_time, keyspace_.now().wall);
  });
}

std::shared_ptr<storage::Store> Engine::store() {
  const MutexLock lock(mutex_);
  return store_;
}

absl::Status Engine::RunLog() {
  const std::shared_ptr<storage::Store> open = store();
  while (open != nullptr && open->AwaitWork()) RUNG_RETURN_IF_ERROR(Commit(*open));
  return absl::OkStatus();
}

void Engine::CloseLog() {
  if (const auto open = store()) open->Close();
}

}  // namespace rung::service
