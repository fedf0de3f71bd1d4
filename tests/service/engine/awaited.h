#pragma once

#include <condition_variable>
#include <mutex>
#include <utility>

#include "service/engine/engine.h"

namespace rung::service {

// A request of one command, submitted at once.
template <Command C>
class Awaited final : public Request {
 public:
  Awaited(Engine& engine, C command, Duration patience = {}, Authority least = Authority::kLeader)
      : bound_(std::move(command)) {
    operations = {&operation_, 1};
    wait = patience;
    needs = least;
    engine.Submit(*this);
  }
  ~Awaited() override { Await().IgnoreError(); }

  void Done(absl::Status status) override {
    const std::lock_guard lock(mutex_);
    if (!status.ok()) bound_.Refuse(std::move(status));
    done_ = true;
    finished_.notify_all();
  }

  bool done() {
    const std::lock_guard lock(mutex_);
    return done_;
  }
  absl::StatusOr<typename C::Result> Await() {
    std::unique_lock lock(mutex_);
    finished_.wait(lock, [this] { return done_; });
    return bound_.result;
  }

 private:
  Bound<C> bound_;
  Operation* const operation_ = &bound_;
  std::mutex mutex_;
  std::condition_variable finished_;
  bool done_ = false;
};

inline EngineStats StatsOf(Engine& engine) {
  EngineStats stats;
  engine.Inspect([&](Keyspace& /*keyspace*/) { stats = engine.StatsUnderLock(); });
  return stats;
}

}  // namespace rung::service
