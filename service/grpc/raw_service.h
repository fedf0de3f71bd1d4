#pragma once

#include <grpcpp/impl/service_type.h>
#include <grpcpp/support/byte_buffer.h>

#include <deque>
#include <string>
#include <string_view>

#include "service/access/gate.h"
#include "service/api/method_table.h"
#include "service/grpc/event_loop.h"

namespace rung::service {

inline std::string PathOf(const Method& method) {
  return "/" + method.descriptor->service()->full_name() + "/" + method.descriptor->name();
}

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
  const Method& method;
  Engine& engine;
  Gate& gate;
  EventLoop& loop;
  RawService& service;
  int index;
};

inline grpc::ByteBuffer ToBuffer(const std::string& bytes) {
  const grpc::Slice slice(bytes);
  return {&slice, 1};
}

// A received message in one piece.
class Received {
 public:
  explicit Received(grpc::ByteBuffer& buffer) {
    if (!buffer.TrySingleSlice(&slice_).ok()) buffer.DumpToSingleSlice(&slice_);
    buffer.Clear();
  }

  std::string_view view() const {
    return {reinterpret_cast<const char*>(slice_.begin()), slice_.size()};
  }

 private:
  grpc::Slice slice_;
};

}  // namespace rung::service
