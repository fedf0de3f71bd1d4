#pragma once

#include <atomic>
#include <memory>
#include <optional>

#include "absl/functional/function_ref.h"
#include "core/history/last_backup.h"
#include "core/keyspace/keyspace.h"
#include "service/engine/dispatcher.h"
#include "service/engine/memory/memory_account.h"
#include "service/engine/memory/reaper.h"
#include "service/engine/request.h"
#include "service/engine/slow_log.h"
#include "service/engine/time/clock.h"
#include "service/engine/time/clock_steps.h"
#include "storage/backup/backups.h"
#include "storage/mutex.h"
#include "storage/store.h"

namespace rung::service {

// The engine's state, for monitoring.
struct EngineStats {
  MemoryUse memory;
  size_t waiting = 0;  // Requests, for a key.
  size_t held = 0;     // Requests, for the disk.
  uint64_t clock_steps = 0;
  std::optional<storage::Store::Stats> store;
  std::optional<LastBackup> last_backup;
};

// The one way to the data. A request runs on the thread that submits it, under one lock, and is
// completed outside that lock, once every write that it could have seen is committed. Thread-safe.
//
// It starts empty, as a lone server that keeps nothing. See recovery.h for loading it from a log,
// and cluster/cluster_role.h for following and leading.
class Engine {
 public:
  // The limit on memory needs a heap to measure.
  Engine(const Keyspace::Options& options, Clock& clock, const Limits& limits = {},
         const Heap* heap = nullptr);

  void Submit(Request& request);
  // If the request is still waiting, it is done with Cancelled. Otherwise this has no effect.
  void Cancel(Request& request);
  // Ends with Unauthenticated the waits of callers that have been revoked.
  void EndRevokedWaits();
  // Ends every request that is waiting, held, or between two slices.
  void Interrupt(const absl::Status& why);
  // The same, and refuses requests from now on.
  void Drain();

  // Does a slice of what is due, and sets the clock's alarm again.
  void Tick();
  // Tries every waiter again, for what fell due while no timer ran.
  void RecheckWaiters();

  // Runs `use` under the lock. It may see writes that are not committed yet.
  void Inspect(absl::FunctionRef<void(Keyspace&)> use);
  // These two are for a command or Inspect, and so under the lock. Backups may be used only while
  // no effects are pending, as in a command that is a request of its own.
  EngineStats StatsUnderLock();
  storage::Backups& backups();

  // Writes go to `store` from now on, or nowhere if it is null. Only while RunLog is not running.
  void SetStore(std::shared_ptr<storage::Store> store);
  std::shared_ptr<storage::Store> store();
  // Commits until CloseLog, or until a write fails. Either way no write succeeds afterwards.
  absl::Status RunLog();
  void CloseLog();
  // One round of RunLog, which does not wait for work. It never waits long for the lock.
  absl::Status Commit(storage::Store& store) {
    store.SetTime(clock_.now().wall);
    return store.Step(mutex_);
  }

  // The rest take no lock.
  Authority authority() const { return AuthorityAt(clock_.now().steady); }
  // It leads until then. Returns the former end.
  SteadyTime SetLeaseEnd(SteadyTime end) { return lease_end_.exchange(end); }
  // Whether all of its data is committed and can be served, should it not lead.
  void SetLoaded(bool loaded) { loaded_ = loaded; }

  const Clock& clock() const { return clock_; }
  const Limits& limits() const { return limits_; }
  ClientMemory& client_memory() { return memory_.clients(); }
  // All that the process has allocated.
  size_t memory_used() const { return heap_ == nullptr ? 0 : heap_->InUse(); }

 private:
  // Runs `work` under the lock, and then completes the requests that it finished.
  template <typename Work>
  void Locked(Work work) ABSL_LOCKS_EXCLUDED(mutex_);
  void PublishEffects() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Complete(Completions& completions, const absl::Status& committed);
  Authority AuthorityAt(SteadyTime now) const;

  Clock& clock_;
  const Limits limits_;
  const Heap* const heap_;
  SlowLog slow_log_{limits_.slow_request};
  ThrottledLog warnings_;
  Reaper reaper_;
  std::atomic<SteadyTime> lease_end_ = SteadyTime::max();
  std::atomic<bool> loaded_ = true;

  Mutex mutex_;
  std::shared_ptr<storage::Store> store_ ABSL_GUARDED_BY(mutex_);
  Keyspace keyspace_ ABSL_GUARDED_BY(mutex_);
  MemoryAccount memory_;  // Guarded too, except for its clients().
  Dispatcher dispatcher_ ABSL_GUARDED_BY(mutex_);
  storage::Backups backups_ ABSL_GUARDED_BY(mutex_);
  ClockSteps clock_steps_ ABSL_GUARDED_BY(mutex_);
  Deadlines alarm_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace rung::service
