#pragma once

#include <grpcpp/client_context.h>
#include <grpcpp/support/sync_stream.h>

#include <functional>
#include <memory>
#include <optional>
#include <stop_token>

#include "cli/queue/common.h"
#include "storage/mutex.h"

namespace rung::cli {

// One StreamDue call, for a thread that runs one task at a time. Unlike a PopDue that is cancelled,
// it can end without losing a delivery that is on its way.
class TaskStream {
 public:
  // Any thread may request either: `stop` asks the server to lease no more, and `abort` gives up
  // waiting for its answer.
  TaskStream(const Connection& server, const v1::StreamDueRequest& opening,
             const std::stop_token& stop, const std::stop_token& abort);

  // Waits for a task. None once the call has ended, and only then may Finish be called.
  std::optional<v1::Delivery> Next();
  // Makes Next end, after any tasks that are on their way.
  void Stop();
  grpc::Status Finish();

 private:
  using Callback = std::stop_callback<std::function<void()>>;

  const std::unique_ptr<grpc::ClientContext> context_;
  const Callback on_abort_;
  std::unique_ptr<grpc::ClientReaderWriter<v1::StreamDueRequest, v1::StreamDueResponse>> call_;
  Mutex writing_;
  bool stopping_ ABSL_GUARDED_BY(writing_) = false;
  bool ended_ = false;
  std::optional<Callback> on_stop_;
};

}  // namespace rung::cli
