#pragma once

#include <google/protobuf/arena.h>
#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <type_traits>
#include <utility>

#include "absl/status/statusor.h"
#include "core/base/status.h"
#include "service/api/wire/wire_reader.h"
#include "service/api/wire/wire_writer.h"
#include "service/engine/engine.h"
#include "service/engine/operation.h"
#include "service/metrics/metrics.h"

namespace rung::service {

using google::protobuf::Arena;
using google::protobuf::Message;

class Stream;
class StreamHandler;

// A decoded request: the operations to run, and the way from their results to the response.
class Plan {
 public:
  virtual ~Plan() = default;

  virtual std::span<Operation* const> operations() const = 0;
  // Once they have run: whether there is a response, and its fields. Call Encode at most once.
  virtual absl::Status status() const = 0;
  virtual void Encode(WireWriter& out, Arena& scratch) = 0;
  // The most that Encode writes besides the results of the operations.
  virtual size_t own_bytes() const { return 0; }
  // Of a numbered batch, but for its caller.
  virtual std::optional<BatchNumber> number() const { return std::nullopt; }
  // Comes before Encode, for a response that depends on who asked.
  virtual void SetCaller(const Caller& /*caller*/) {}
};

// One RPC. A unary one has `decode`. A streaming one has `open`, and may use `decode` too.
struct Method {
  const google::protobuf::MethodDescriptor* descriptor;
  const Message* request_prototype;
  // Fields of the request that mean the same in every RPC; null where it has none.
  const google::protobuf::FieldDescriptor* request_id;
  const google::protobuf::FieldDescriptor* wait;
  MethodMetrics* metrics;
  // The least that may answer it. A replica does so only for reads, and only when the caller asks.
  Authority needs = Authority::kNone;

  // The plan lives in the arena, and points into the request.
  std::function<absl::StatusOr<Plan*>(const Message& request, Arena& arena)> decode;
  // Optional: the same from the request's bytes, if they are in the usual form and have no request
  // id. Otherwise null, and `decode` takes over.
  std::function<Plan*(std::string_view bytes, Arena& arena)> read;
  std::function<std::shared_ptr<StreamHandler>(std::shared_ptr<Stream>)> open;
  // Optional: gives back what an operation took for a caller that left before its reply.
  std::function<void(Operation&)> give_back;
};

// Every RPC that the server offers. Adapters add theirs without touching gRPC:
//
//   absl::StatusOr<CountMembers> Decode(const v1::CountRequest& request);  // Or a bare command.
//   void Encode(CountMembers::Result&& result, v1::CountResponse& response);
//   methods.AddUnary<v1::CountRequest, v1::CountResponse>(Decode, Encode);
//
// The request's type says which RPC that is. Its `request_id` and `wait` need no code. Decode may
// take the request's Arena& as well, to keep what the command points to. For the busiest
// calls, Encode is a function of (const Result&, WireWriter&) instead, and a third function of
// (WireReader&, Arena&) gives the same command as Decode would.
class MethodTable {
 public:
  MethodTable(Engine& engine, Metrics& metrics) : engine_(engine), metrics_(metrics) {}

  Engine& engine() const { return engine_; }
  Metrics& metrics() const { return metrics_; }
  const std::deque<Method>& methods() const { return methods_; }

  template <typename Request, typename Response>
  Method& Add() {
    return Add(Request::default_instance(), Response::default_instance());
  }

  template <typename Request, typename Response, typename Decode, typename Encode>
  Method& AddUnary(Decode decode, Encode encode) {
    Method& method = Add<Request, Response>();
    method.decode = [decode, encode](const Message& request,
                                     Arena& arena) -> absl::StatusOr<Plan*> {
      RUNG_ASSIGN_OR_RETURN(auto command,
                            Fallible(Call(decode, static_cast<const Request&>(request), arena)));
      using Lone = CommandPlan<decltype(command), Response, Encode>;
      return Arena::Create<Lone>(&arena, std::move(command), encode);
    };
    return method;
  }

  template <typename Request, typename Response, typename Decode, typename Encode, typename Read>
  void AddUnary(Decode decode, Encode encode, Read read) {
    AddUnary<Request, Response>(decode, encode);
    methods_.back().read = [read, encode](std::string_view bytes, Arena& arena) -> Plan* {
      WireReader in(bytes);
      auto command = read(in, arena);
      using Lone = CommandPlan<decltype(command), Response, Encode>;
      return in.done() ? Arena::Create<Lone>(&arena, std::move(command), encode) : nullptr;
    };
  }

  // Each call gets a `Handler(stream, arguments...)`; see stream.h.
  template <typename Handler, typename... Arguments>
  Method& AddStream(Arguments... arguments) {
    Method& method = Add<typename Handler::RequestMessage, typename Handler::ResponseMessage>();
    method.open = [arguments...](std::shared_ptr<Stream> stream) {
      return std::make_shared<Handler>(std::move(stream), arguments...);
    };
    return method;
  }

 private:
  template <Command C, typename Response, typename Encoder>
  class CommandPlan final : public Plan {
   public:
    CommandPlan(C&& command, const Encoder& encode) : bound_(std::move(command)), encode_(encode) {}

    std::span<Operation* const> operations() const override { return {&operation_, 1}; }
    absl::Status status() const override { return bound_.result.status(); }
    void Encode(WireWriter& out, [[maybe_unused]] Arena& scratch) override {
      if constexpr (std::is_invocable_v<Encoder, typename C::Result, Response&>) {
        Response& response = *Arena::CreateMessage<Response>(&scratch);
        encode_(*std::move(bound_.result), response);
        out.Fields(response);
      } else {
        encode_(*bound_.result, out);
      }
    }

   private:
    Bound<C> bound_;
    Operation* const operation_ = &bound_;
    const Encoder& encode_;
  };

  template <typename Decode, typename Request>
  static auto Call(const Decode& decode, const Request& request, [[maybe_unused]] Arena& arena) {
    if constexpr (std::is_invocable_v<Decode, Request, Arena&>) {
      return decode(request, arena);
    } else {
      return decode(request);
    }
  }
  template <Command C>
  static absl::StatusOr<C> Fallible(C&& command) {
    return std::forward<C>(command);
  }
  template <Command C>
  static absl::StatusOr<C>&& Fallible(absl::StatusOr<C>&& command) {
    return std::move(command);
  }

  Method& Add(const Message& request, const Message& response);

  Engine& engine_;
  Metrics& metrics_;
  std::deque<Method> methods_;
};

}  // namespace rung::service
