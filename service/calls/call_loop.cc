#include "service/calls/call_loop.h"

#include <grpcpp/completion_queue.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "service/calls/forwarder.h"

namespace rung::service {

CallLoop::CallLoop() = default;
CallLoop::~CallLoop() = default;

// Rounding lets timers that are close together share one wake-up.
CallLoop::Timers::iterator CallLoop::After(Duration delay, std::function<void()> task) {
  const Duration step(std::bit_floor<uint64_t>(delay.count() / 256 | 1));
  const auto time = std::chrono::steady_clock::now() + delay + step;
  return timers_.emplace(time - time.time_since_epoch() % step, std::move(task));
}

bool CallLoop::RunDueTimer() {
  if (timers_.empty() || timers_.begin()->first > std::chrono::steady_clock::now()) return false;
  timers_.extract(timers_.begin()).mapped()();
  return true;
}

std::optional<std::chrono::nanoseconds> CallLoop::TimeToNextTimer() const {
  if (timers_.empty()) return std::nullopt;
  return std::max(timers_.begin()->first - std::chrono::steady_clock::now(),
                  std::chrono::nanoseconds::zero());
}

PolledQueue::PolledQueue(CallLoop& loop)
    : queue_(std::make_unique<grpc::CompletionQueue>()), thread_([this, &loop] {
        void* tag = nullptr;
        for (bool ok = false; queue_->Next(&tag, &ok);) {
          loop.Post([tag, ok] {
            const Event event = *static_cast<Event*>(tag);
            event(ok);
          });
        }
      }) {}

PolledQueue::~PolledQueue() { queue_->Shutdown(); }

}  // namespace rung::service
