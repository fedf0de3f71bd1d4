#include "service/grpc/event_loop.h"

#include <utility>

namespace rung::service {
namespace {

thread_local const EventLoop* current_loop = nullptr;

}  // namespace

EventLoop::EventLoop(std::unique_ptr<grpc::ServerCompletionQueue> queue)
    : queue_(std::move(queue)),
      on_alarm_([this](bool) {
        const std::lock_guard lock(mutex_);
        local_tasks_.swap(remote_tasks_);
      }),
      thread_([this] { Run(); }) {}

EventLoop::~EventLoop() { AddHolds(-1); }

void EventLoop::Post(std::function<void()> task) {
  if (current_loop == this) return local_tasks_.push_back(std::move(task));
  const std::lock_guard lock(mutex_);
  if (remote_tasks_.empty()) alarm_.Set(queue(), gpr_inf_past(GPR_CLOCK_MONOTONIC), &on_alarm_);
  remote_tasks_.push_back(std::move(task));
}

void EventLoop::Run() {
  current_loop = this;
  Tasks running;
  void* tag = nullptr;
  for (bool ok = false; queue_->Next(&tag, &ok);) {
    // A copy, because an event may end the call that holds it.
    const Event event = *static_cast<Event*>(tag);
    event(ok);
    for (; !local_tasks_.empty(); running.clear()) {
      running.swap(local_tasks_);
      for (const auto& task : running) task();
    }
  }
}

void EventLoop::AddHolds(int change) {
  const std::lock_guard lock(mutex_);
  holds_ += change;
  if (holds_ == 0) queue_->Shutdown();
}

}  // namespace rung::service
