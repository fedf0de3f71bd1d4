#pragma once

#include <grpcpp/server_context.h>

#include "service/access/call_context.h"
#include "service/calls/slow_clients.h"

namespace rung::service {

// The context of a call that came by gRPC.
class GrpcContext final : public grpc::ServerContext, public CallContext, public SlowClient {
 public:
  void Drop() override { TryCancel(); }
  std::optional<std::string_view> Header(std::string_view name) const override {
    const auto [first, end] = client_metadata().equal_range({name.data(), name.size()});
    if (first == end) return std::nullopt;
    return std::string_view(first->second.data(), first->second.size());
  }
  size_t CountHeader(std::string_view name) const override {
    return client_metadata().count({name.data(), name.size()});
  }
  std::string peer() const override { return ServerContext::peer(); }
  std::chrono::system_clock::time_point deadline() const override {
    return ServerContext::deadline();
  }
};

}  // namespace rung::service
