#include "storage/group_commit.h"

#include <utility>

namespace rung::storage {

void GroupCommit::Add(PartKind kind, std::string_view bytes) {
  const std::lock_guard lock(mutex_);
  if (failure_.ok()) open_.Add(kind, bytes);
}

void GroupCommit::RequestCommit() {
  std::unique_lock lock(mutex_);
  if (open_.empty() || std::exchange(requested_, true)) return;
  lock.unlock();
  wake_.notify_one();
}

void GroupCommit::AfterCommit(Reply reply) {
  std::unique_lock lock(mutex_);
  if (Uncommitted() && suspension_.ok()) {
    return (open_.effect_bytes() > 0 ? open_replies_ : in_flight_replies_)
        .push_back(std::move(reply));
  }
  const absl::Status status = Uncommitted() ? suspension_ : failure_;
  lock.unlock();
  reply(status);
}

size_t GroupCommit::open_effect_bytes() {
  const std::lock_guard lock(mutex_);
  return open_.effect_bytes();
}

bool GroupCommit::AwaitRequest() {
  std::unique_lock lock(mutex_);
  wake_.wait(lock, [this] { return closed_ || requested_; });
  if (!open_.empty()) return true;
  failure_.Update(absl::UnavailableError("the log is closed"));
  return false;
}

bool GroupCommit::IdleUntil(std::chrono::steady_clock::time_point deadline) {
  std::unique_lock lock(mutex_);
  return !wake_.wait_until(lock, deadline, [this] { return closed_ || requested_; });
}

absl::Status GroupCommit::Commit(LogWriter& writer) {
  {
    const std::lock_guard lock(mutex_);
    if (open_.empty()) return failure_;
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
    const std::lock_guard lock(mutex_);
    failure_ = error;
    open_.Clear();
    for (Reply& reply : open_replies_) in_flight_replies_.push_back(std::move(reply));
    open_replies_.clear();
    in_flight_holds_replies_ = true;
  }
  ReleaseReplies(error);
}

bool GroupCommit::Suspend(const absl::Status& error) {
  std::unique_lock lock(mutex_);
  suspension_ = error;
  const bool uncommitted = Uncommitted();
  std::vector<Reply> lines[] = {std::exchange(in_flight_replies_, {}),
                                std::exchange(open_replies_, {})};
  lock.unlock();
  for (std::vector<Reply>& line : lines) {
    for (Reply& reply : line) reply(error);
  }
  return uncommitted;
}

void GroupCommit::Resume() {
  const std::lock_guard lock(mutex_);
  suspension_ = absl::OkStatus();
}

void GroupCommit::Close() {
  const std::lock_guard lock(mutex_);
  closed_ = true;
  wake_.notify_one();
}

bool GroupCommit::closed() {
  const std::lock_guard lock(mutex_);
  return closed_;
}

// Replies that arrive meanwhile join the line, so that none overtakes an earlier one.
void GroupCommit::ReleaseReplies(const absl::Status& status) {
  std::vector<Reply> replies;
  std::unique_lock lock(mutex_);
  while (!in_flight_replies_.empty()) {
    replies.swap(in_flight_replies_);
    lock.unlock();
    for (Reply& reply : replies) reply(status);
    replies.clear();
    lock.lock();
  }
  in_flight_holds_replies_ = false;
}

}  // namespace rung::storage
