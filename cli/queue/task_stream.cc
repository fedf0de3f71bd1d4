#include "cli/queue/task_stream.h"

#include <cassert>
#include <utility>

namespace rung::cli {

TaskStream::TaskStream(const Connection& server, const v1::StreamDueRequest& opening,
                       const std::stop_token& stop, const std::stop_token& abort)
    : context_(server.StreamContext()), on_abort_(abort, [this] { context_->TryCancel(); }) {
  {
    // Connecting can take long, and nothing is leased before the first message.
    const Callback give_up(stop, [this] { context_->TryCancel(); });
    call_ = Queues(server.channel()).StreamDue(context_.get());
  }
  call_->Write(opening);
  on_stop_.emplace(stop, [this] { Stop(); });
}

std::optional<v1::Delivery> TaskStream::Next() {
  if (ended_) return std::nullopt;
  {
    // Any message ends the rest that a worker is given when its leases run out.
    const MutexLock lock(writing_);
    if (!stopping_) call_->Write({});
  }
  for (v1::StreamDueResponse message; call_->Read(&message);) {
    assert(message.deliveries_size() <= 1);
    if (!message.deliveries().empty()) return std::move(*message.mutable_deliveries(0));
  }
  ended_ = true;
  return std::nullopt;
}

void TaskStream::Stop() {
  const MutexLock lock(writing_);
  if (std::exchange(stopping_, true)) return;
  v1::StreamDueRequest message;
  message.set_stop(true);
  call_->WriteLast(message, {});
}

grpc::Status TaskStream::Finish() {
  on_stop_.reset();
  return call_->Finish();
}

}  // namespace rung::cli
