// Lets many requests share one sync, and holds each reply until what it saw is on disk.
//
// Requests add to the open commit while the log thread writes the one before. After a write has
// failed nothing more is written, and every reply gets the error. Thread-safe.

#pragma once

#include <array>
#include <chrono>
#include <condition_variable>
#include <span>
#include <string_view>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "absl/status/status.h"
#include "storage/commit_buffer.h"
#include "storage/log_writer.h"
#include "storage/mutex.h"

namespace rung::storage {

class GroupCommit {
 public:
  using Reply = absl::AnyInvocable<void(const absl::Status& committed)>;

  struct Part {
    PartKind kind;
    std::string_view bytes;
  };

  // They go into the same commit.
  void Add(std::span<const Part> parts);
  void Add(PartKind kind, std::string_view bytes) { Add(std::array{Part{kind, bytes}}); }
  // Lets AwaitRequest return, if anything has been added that is not being written yet.
  void RequestCommit();

  // Calls `reply` once all effects added so far are committed: at once if they already are, else
  // on the log thread. Checkpoint parts are not waited for. Replies keep their order.
  void AfterCommit(Reply reply);

  // The size of the effects that wait for the next write.
  size_t open_effect_bytes();

  // For the log thread. Blocks until a commit is requested, or until Close(). Returns false if it
  // is closed and nothing is left; replies then fail.
  bool AwaitRequest();
  // The same, but returns whether `deadline` came first.
  bool IdleUntil(std::chrono::steady_clock::time_point deadline);

  // For the log thread. Writes the open commit, then releases the replies that waited for it.
  absl::Status Commit(LogWriter& writer);

  // Fails every reply, present and future, with `error`. For the log thread.
  void Fail(const absl::Status& error);

  // While a write is held up: fails with `error` every reply that waits, or comes to wait, until
  // Resume. Their effects may still commit. Returns whether there are any. For the log thread.
  bool Suspend(const absl::Status& error);
  void Resume();

  void Close();
  bool closed();

 private:
  bool Uncommitted() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    return open_.effect_bytes() > 0 || in_flight_holds_replies_;
  }
  void ReleaseReplies(const absl::Status& status);

  Mutex mutex_;
  std::condition_variable wake_;
  CommitBuffer open_ ABSL_GUARDED_BY(mutex_);
  bool requested_ ABSL_GUARDED_BY(mutex_) = false;
  std::vector<Reply> open_replies_ ABSL_GUARDED_BY(mutex_);
  CommitBuffer in_flight_;  // Only the log thread touches it.
  std::vector<Reply> in_flight_replies_ ABSL_GUARDED_BY(mutex_);
  bool in_flight_holds_replies_ ABSL_GUARDED_BY(mutex_) = false;
  bool closed_ ABSL_GUARDED_BY(mutex_) = false;
  absl::Status failure_ ABSL_GUARDED_BY(mutex_);
  absl::Status suspension_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace rung::storage
