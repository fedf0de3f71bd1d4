#pragma once

#include <atomic>
#include <istream>
#include <memory>
#include <mutex>
#include <optional>

#include "absl/functional/function_ref.h"
#include "core/keyspace/keyspace.h"
#include "service/engine/dispatcher.h"
#include "service/engine/memory/reaper.h"
#include "service/engine/request.h"
#include "service/engine/slow_log.h"
#include "service/engine/time/clock.h"
#include "storage/backup/backups.h"
#include "storage/store.h"

namespace rung::service {

// The one way to the data. A request runs on the thread that submits it, under one lock, and is
// completed outside that lock, once every write that it could have seen is committed. Thread-safe,
// after Recover and Restore.
class Engine {
 public:
  // The limit on memory needs a heap to measure.
  Engine(const Keyspace::Options& options, Clock& clock, const Limits& limits = {},
         const Heap* heap = nullptr)
      : clock_(clock), limits_(limits), heap_(heap), keyspace_(options) {}

  // Loads the data from `log`, and keeps it there from now on; a LogThread must follow. Without
  // this, the engine keeps nothing.
  absl::StatusOr<storage::Recovered> Recover(storage::RecordLog& log,
                                             const storage::Store::Options& options);
  // Loads a backup into an empty store, whole or not at all, and returns when it was taken. After a
  // failure the engine must not be used. The message continues a sentence about the backup.
  absl::StatusOr<WallTime> Restore(std::istream& backup);

  // Commits until CloseLog, or until a write fails. Either way no write succeeds afterwards.
  absl::Status RunLog();
  void CloseLog();

  // In a cluster, these take the place of Recover; see cluster/node.h. All are for the log thread.
  //
  // Empties the engine, which then serves nothing until SetLoaded, and after that only as a
  // replica.
  void Forget();
  absl::Status Replay(std::string_view effects);
  void SetLoaded() { loaded_ = true; }
  // Writes to `log` from now on. It serves as the leader for as long as its lease lasts.
  void Lead(storage::RecordLog& log, uint64_t epoch, const storage::Recovered& recovered,
            const storage::Store::Options& options);
  void ExtendLease(SteadyTime end);
  // Gives up the lease until it is next extended, and fails all that waits for a key or a commit.
  void Suspend();

  Standing standing() const { return StandingAt(clock_.now().steady); }

  void Submit(Request& request);
  // If the request is still waiting, it is done with Cancelled. Otherwise this has no effect.
  void Cancel(Request& request);
  // Ends with Unauthenticated the waits of callers that have been revoked.
  void EndRevokedWaits();
  // Ends every wait with Unavailable, and refuses requests from now on.
  void Drain();

  // Does a slice of what is due, and sets the clock's alarm again.
  void Tick();

  // A brief look at the keyspace for monitoring. It may show writes that are not committed yet.
  void Inspect(absl::FunctionRef<void(Keyspace&)> look);
  // How many requests are waiting on a key.
  size_t waiting();
  // Nothing, if there is no log.
  std::optional<storage::Store::Stats> store_stats();
  // All that the process has allocated, which is what limits().memory applies to.
  size_t memory_used() const { return heap_ == nullptr ? 0 : heap_->InUse(); }

  const Limits& limits() const { return limits_; }
  ClientMemory& client_memory() { return dispatcher_.client_memory(); }

  // For a command that runs as a request of its own, and so under the lock with no effects pending.
  storage::Backups& backups() { return backups_; }

 private:
  // Runs `work` under the lock, and then completes the requests that it finished.
  template <typename Work>
  void Locked(Work work);
  void PublishEffects();
  void Complete(Completions& completions, const absl::Status& committed);
  Standing StandingAt(SteadyTime now) const;
  std::shared_ptr<storage::Store> store();
  bool MustHold();
  bool DiskBehind() { return store_ != nullptr && store_->full(); }
  // Returns false if there is no request that can start.
  bool StartHeldRequest();

  Clock& clock_;
  const Limits limits_;
  const Heap* const heap_;
  SlowLog slow_log_{limits_.slow_request};
  Reaper reaper_;
  std::atomic<SteadyTime> lease_end_ = SteadyTime::max();
  std::atomic<bool> loaded_ = true;
  bool suspended_ = false;  // The log thread's own.
  // Lets the log thread keep off the lock, so that no long command holds up a commit or heartbeat.
  std::atomic<bool> pushing_back_ = false;

  Mutex mutex_;                            // Guards the rest.
  std::shared_ptr<storage::Store> store_;  // Only the log thread changes it.
  Keyspace keyspace_;
  Dispatcher dispatcher_{keyspace_, limits_, heap_};
  storage::Backups backups_;
  Deadlines alarm_;
};

}  // namespace rung::service
