#include "rung/client.h"

#include <future>
#include <utility>

#include "clients/cpp/src/dispatcher.h"

namespace rung {
namespace {

using client_internal::MethodOf;
using client_internal::Parse;

absl::Status RefuseToBlockLoop() {
  return absl::FailedPreconditionError(
      "a callback cannot wait for a call of its own client; use CallAsync");
}

}  // namespace

Client::Client(ClientOptions options)
    : dispatcher_(std::make_unique<client_internal::Dispatcher>(std::move(options))) {}

Client::~Client() { Close(); }

void Client::Close() { dispatcher_->Close(); }

void Client::Start(const client_internal::Method& method, const google::protobuf::Message& request,
                   const CallOptions& options, client_internal::Completion done) const {
  dispatcher_->Start(method, request, options, std::move(done));
}

absl::Status Client::Await(const client_internal::Method& method,
                           const google::protobuf::Message& request, const CallOptions& options,
                           google::protobuf::Message& response) const {
  if (dispatcher_->loop().OnThread()) return RefuseToBlockLoop();
  std::promise<absl::Status> promise;
  std::future<absl::Status> status = promise.get_future();
  Start(method, request, options,
        [&response, promise = std::move(promise)](const auto& reply) mutable {
          promise.set_value(Parse(reply, response));
        });
  return status.get();
}

absl::Status Client::Watch(const v1::WatchTopNRequest& request,
                           absl::FunctionRef<bool(const v1::WatchTopNResponse&)> visit,
                           const std::stop_token& stop, const CallOptions& options) const {
  if (dispatcher_->loop().OnThread()) return RefuseToBlockLoop();
  v1::WatchTopNResponse top;
  const absl::Status end =
      dispatcher_->Stream(MethodOf<v1::WatchTopNRequest>(), request, options, /*restartable=*/true,
                          stop, [&](std::string_view bytes) {
                            if (absl::Status status = Parse(bytes, top); !status.ok())
                              return status;
                            return visit(top) ? absl::OkStatus() : absl::CancelledError();
                          });
  return absl::IsCancelled(end) ? absl::OkStatus() : end;
}

absl::Status Client::AwaitStream(const client_internal::Method& method,
                                 const google::protobuf::Message& request,
                                 const CallOptions& options, google::protobuf::Message& response,
                                 absl::FunctionRef<absl::Status()> on_response) const {
  if (dispatcher_->loop().OnThread()) return RefuseToBlockLoop();
  return dispatcher_->Stream(method, request, options, /*restartable=*/false, {},
                             [&](std::string_view bytes) {
                               const absl::Status status = Parse(bytes, response);
                               return status.ok() ? on_response() : status;
                             });
}

}  // namespace rung
