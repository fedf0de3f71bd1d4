#include "rung/worker.h"

#include <utility>

#include "clients/cpp/src/worker/supervisor.h"

namespace rung {

Worker::Worker(const Client& client, WorkerOptions options, Handler handler)
    : supervisor_(std::make_shared<client_internal::Supervisor>(
          *client.dispatcher_, std::move(options), std::move(handler))) {}

Worker::~Worker() { supervisor_->JoinHandlers(); }

absl::Status Worker::Run() { return supervisor_->Run(); }

void Worker::Stop(std::chrono::milliseconds grace) { supervisor_->Stop(grace); }

}  // namespace rung
