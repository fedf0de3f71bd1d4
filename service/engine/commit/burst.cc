#include "service/engine/commit/burst.h"

#include <utility>

namespace rung::service {
namespace {

constexpr std::chrono::milliseconds kLongestBurst(1);

thread_local Burst* this_threads_burst = nullptr;

}  // namespace

Burst::Burst() { this_threads_burst = this; }

Burst::~Burst() {
  End();
  this_threads_burst = nullptr;
}

void Burst::Commit(std::shared_ptr<storage::Store> store) {
  Burst* burst = this_threads_burst;
  if (burst == nullptr) return store->RequestCommit();
  if (burst->waiting_ == nullptr) {
    burst->deadline_ = std::chrono::steady_clock::now() + kLongestBurst;
  }
  burst->waiting_ = std::move(store);
}

bool Burst::GoesOn() {
  if (waiting_ != nullptr && std::chrono::steady_clock::now() >= deadline_) End();
  return waiting_ != nullptr;
}

void Burst::End() {
  if (waiting_ != nullptr) std::exchange(waiting_, nullptr)->RequestCommit();
}

}  // namespace rung::service
