#include "storage/group_commit.h"

#include <cassert>
#include <utility>

namespace rung::storage {

void GroupCommit::Add(std::span<const Part> parts) {
  const MutexLock lock(mutex_);
  if (!failure_.ok()) return;
  for (const Part& part : parts) open_.Add(part.kind, part.bytes);
}

void GroupCommit::RequestCommit() {
  MutexLock lock(mutex_);
  if (open_.empty() || std::exchange(requested_, true)) return;
  lock.Unlock();
  wake_.notify_one();
}

void GroupCommit::AfterCommit(Reply reply) {
  MutexLock lock(mutex_);
  if (Uncommitted() && suspension_.ok()) {
    return (open_.effect_bytes() > 0 ? open_replies_ : in_flight_replies_)
        .push_back(std::move(reply));
  }
  const absl::Status status = Uncommitted() ? suspension_ : failure_;
  lock.Unlock();
  reply(status);
}

size_t GroupCommit::open_effect_bytes() {
  const MutexLock lock(mutex_);
  return open_.effect_bytes();
}

bool GroupCommit::AwaitRequest() {
  MutexLock lock(mutex_);
  while (!closed_ && !requested_) wake_.wait(lock);
  if (!open_.empty()) return true;
  failure_.Update(absl::UnavailableError("the log is closed"));
  return false;
}

bool GroupCommit::IdleUntil(std::chrono::steady_clock::time_point deadline) {
  MutexLock lock(mutex_);
  while (!closed_ && !requested_) {
    if (wake_.wait_until(lock, deadline) == std::cv_status::timeout) break;
  }
  return !closed_ && !requested_;
}

absl::Status GroupCommit::Commit(LogWriter& writer) {
  {
    const MutexLock lock(mutex_);
    if (open_.empty()) return failure_;
    assert(in_flight_.empty() && in_flight_replies_.empty());
    requested_ = false;
    std::swap(open_, in_flight_);
    std::swap(open_replies_, in_flight_replies_);
    in_flight_holds_replies_ = in_flight_.effect_bytes() > 0;
  }
  absl::Status status = writer.Write(in_flight_);
  in_flight_.Clear();
  if (status.ok()) {
    ReleaseReplies(status);
  } else {
    Fail(status);
  }
  return status;
}

void GroupCommit::Fail(const absl::Status& error) {
  {
    const MutexLock lock(mutex_);
    failure_ = error;
    open_.Clear();
    for (Reply& reply : open_replies_) in_flight_replies_.push_back(std::move(reply));
    open_replies_.clear();
    in_flight_holds_replies_ = true;
  }
  ReleaseReplies(error);
}

bool GroupCommit::Suspend(const absl::Status& error) {
  MutexLock lock(mutex_);
  suspension_ = error;
  const bool uncommitted = Uncommitted();
  std::vector<Reply> queues[] = {std::exchange(in_flight_replies_, {}),
                                 std::exchange(open_replies_, {})};
  lock.Unlock();
  for (std::vector<Reply>& replies : queues) {
    for (Reply& reply : replies) reply(error);
  }
  return uncommitted;
}

void GroupCommit::Resume() {
  const MutexLock lock(mutex_);
  suspension_ = absl::OkStatus();
}

void GroupCommit::Close() {
  const MutexLock lock(mutex_);
  closed_ = true;
  wake_.notify_one();
}

bool GroupCommit::closed() {
  const MutexLock lock(mutex_);
  return closed_;
}

// Replies that arrive meanwhile join the queue, so that none overtakes an earlier one.
void GroupCommit::ReleaseReplies(const absl::Status& status) {
  std::vector<Reply> replies;
  MutexLock lock(mutex_);
  while (!in_flight_replies_.empty()) {
    replies.swap(in_flight_replies_);
    lock.Unlock();
    for (Reply& reply : replies) reply(status);
    replies.clear();
    lock.Lock();
  }
  in_flight_holds_replies_ = false;
}

}  // namespace rung::storage
