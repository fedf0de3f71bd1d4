#pragma once

#include <grpcpp/completion_queue.h>
#include <grpcpp/impl/service_type.h>

#include <deque>
#include <string>

#include "service/calls/route.h"

namespace rung::service {

// What protoc would generate for one service, built from the method table and dealing in bytes.
class RawService final : public grpc::Service {
 public:
  using Service::RequestAsyncBidiStreaming;
  using Service::RequestAsyncUnary;

  // Returns the index to request the method's calls by. On the wire, every kind of stream is a
  // two-way one.
  int Add(const Method& method) {
    const std::string& path = paths_.emplace_back(PathOf(method));
    using Type = grpc::internal::RpcMethod::RpcType;
    const Type type = method.open ? Type::BIDI_STREAMING : Type::NORMAL_RPC;
    AddMethod(new grpc::internal::RpcServiceMethod(path.c_str(), type, nullptr));
    const int index = static_cast<int>(paths_.size()) - 1;
    MarkMethodRaw(index);
    return index;
  }

 private:
  std::deque<std::string> paths_;
};

// Where one method's calls arrive on one loop.
struct Endpoint {
  Route route;
  grpc::ServerCompletionQueue* queue;  // The loop's.
  RawService& service;
  int index;
};

}  // namespace rung::service
