#pragma once

#include <grpcpp/channel.h>

#include <cstddef>
#include <memory>
#include <vector>

#include "clients/cpp/src/loop.h"
#include "rung/options.h"

namespace rung::client_internal {

// A channel to each address, and the choice among them. Calls stay with one address until it fails,
// since any node forwards to the leader; replica reads take turns on all that are connected.
class Route {
 public:
  Route(Loop& loop, ClientOptions options, bool replica);

  // The index of the address for the next call.
  size_t Pick();
  // Makes the next call go elsewhere, if there is anywhere else.
  void Avoid(size_t index);

  const std::shared_ptr<grpc::Channel>& channel(size_t index);
  size_t size() const { return channels_.size(); }
  const ClientOptions& options() const { return options_; }
  Loop& loop() const { return loop_; }

 private:
  Loop& loop_;
  ClientOptions options_;
  std::vector<std::shared_ptr<grpc::Channel>> channels_;  // Each opened at its first use.
  size_t next_ = 0;
};

}  // namespace rung::client_internal
