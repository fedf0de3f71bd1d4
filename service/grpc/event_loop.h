#pragma once

#include <grpcpp/alarm.h>
#include <grpcpp/completion_queue.h>

#include <functional>
#include <memory>
#include <thread>
#include <vector>

#include "service/calls/call_loop.h"
#include "storage/mutex.h"

namespace rung::service {

// A gRPC server's completion queue, and its thread.
class EventLoop final : public CallLoop {
 public:
  explicit EventLoop(std::unique_ptr<grpc::ServerCompletionQueue> queue);
  // Waits for every call to end. Shut the server down first.
  ~EventLoop() override;

  grpc::ServerCompletionQueue* queue() override { return queue_.get(); }
  void Post(std::function<void()> task) override;

 private:
  using Tasks = std::vector<std::function<void()>>;

  void Run();
  void RunLocalTasks();
  void AddHolds(int change) override;

  std::unique_ptr<grpc::ServerCompletionQueue> queue_;
  Tasks local_tasks_;
  Tasks running_tasks_;

  Mutex mutex_;
  Tasks remote_tasks_ ABSL_GUARDED_BY(mutex_);  // The alarm is set whenever there are any.
  grpc::Alarm alarm_ ABSL_GUARDED_BY(mutex_);
  int holds_ ABSL_GUARDED_BY(mutex_) = 1;  // One is the loop's own, until its destructor.

  Event on_alarm_;
  std::jthread thread_;
};

}  // namespace rung::service
