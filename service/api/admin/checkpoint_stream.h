#pragma once

#include <future>
#include <memory>

#include "rung/v1/admin.pb.h"
#include "service/api/stream.h"

namespace rung::service {

// AdminService.Checkpoint. It looks in on the log thread now and then, each time through the
// engine, so that it ends when the node stops or loses the lead.
class CheckpointStream final
    : public TypedStreamHandler<v1::CheckpointRequest, v1::CheckpointResponse> {
 public:
  using TypedStreamHandler::TypedStreamHandler;

 private:
  void OnMessage(v1::CheckpointRequest request) override;
  void AwaitCheckpoint();

  std::shared_ptr<storage::Store> store_;
  std::future<absl::Status> done_;
};

}  // namespace rung::service
