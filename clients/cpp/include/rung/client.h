// Rung's client. The type of a request picks its RPC, and so the type of its response:
//
//   rung::Client client({.addresses = {"127.0.0.1:7400"}});
//   rung::v1::TopNRequest request;
//   request.set_board("arena");
//   absl::StatusOr<rung::v1::TopNResponse> top = client.Call(request);
//
// Calls that are under way together share batches, and run in the order in which they were made.
// Each is retried until its deadline, and a write is applied at most once. A call goes by itself,
// outside that order, if it waits, works in slices or has a `request_id`.
//
// Any number of threads may share a client. It does not survive a fork.
#pragma once

#include <google/protobuf/message.h>

#include <concepts>
#include <future>
#include <iterator>
#include <memory>
#include <optional>
#include <stop_token>
#include <string_view>
#include <utility>

#include "absl/functional/any_invocable.h"
#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "rung/errors.h"
#include "rung/options.h"
#include "rung/rpcs.h"

namespace rung {

template <typename Request>
concept UnaryRequest = !RpcOf<Request>::kStreams;

// One request, which a stream of responses answers.
template <typename Request>
concept StreamRequest = RpcOf<Request>::kStreams;

template <typename Request>
using ResponseOf = typename RpcOf<Request>::Response;

// Not part of the API: what the templates below need of the implementation.
namespace client_internal {

class Dispatcher;
struct Method;

// Takes the bytes of a response, which are good only during the call.
using Completion = absl::AnyInvocable<void(absl::StatusOr<std::string_view>)>;

const Method& DescribeMethod(const google::protobuf::Descriptor& request);
absl::Status Parse(const absl::StatusOr<std::string_view>& reply,
                   google::protobuf::Message& response);

template <typename Request>
const Method& MethodOf() {
  static const Method& method = DescribeMethod(*Request::descriptor());
  return method;
}

template <typename Response, typename Done>
Completion Parsing(Done done) {
  return [done = std::move(done)](const absl::StatusOr<std::string_view>& reply) mutable {
    absl::StatusOr<Response> response(absl::in_place);
    if (absl::Status status = Parse(reply, *response); !status.ok()) response = std::move(status);
    done(std::move(response));
  };
}

}  // namespace client_internal

template <UnaryRequest Request>
class PageRange;

class Client {
 public:
  // Connects at the first call.
  explicit Client(ClientOptions options = {});
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  // Closes the client.
  ~Client();

  // Makes a call and waits for it.
  template <UnaryRequest Request>
  absl::StatusOr<ResponseOf<Request>> Call(const Request& request,
                                           const CallOptions& options = {}) const {
    ResponseOf<Request> response;
    absl::Status status = Await(client_internal::MethodOf<Request>(), request, options, response);
    if (!status.ok()) return status;
    return response;
  }

  // Starts a call. The request is not needed once this returns.
  //
  // `done` runs once: on the client's own thread, or before this returns if the call is refused at
  // once. It may start calls. It must not block, throw, or close the client.
  template <UnaryRequest Request, std::invocable<absl::StatusOr<ResponseOf<Request>>> Done>
  void CallAsync(const Request& request, Done done, const CallOptions& options = {}) const {
    Start(client_internal::MethodOf<Request>(), request, options,
          client_internal::Parsing<ResponseOf<Request>>(std::move(done)));
  }

  // The same with a future. The call goes on if that is dropped.
  template <UnaryRequest Request>
  std::future<absl::StatusOr<ResponseOf<Request>>> CallAsync(
      const Request& request, const CallOptions& options = {}) const {
    std::promise<absl::StatusOr<ResponseOf<Request>>> promise;
    auto future = promise.get_future();
    CallAsync(
        request,
        [promise = std::move(promise)](absl::StatusOr<ResponseOf<Request>> response) mutable {
          promise.set_value(std::move(response));
        },
        options);
    return future;
  }

  // The pages of a paged call, each fetched when it is reached. An error is the last element.
  //
  //   for (const auto& page : client.Pages(request)) {
  //     if (!page.ok()) return page.status();
  template <UnaryRequest Request>
  requires requires(Request request) { request.page_token(); }
  PageRange<Request> Pages(Request request, const CallOptions& options = {}) const {
    return {*this, std::move(request), options};
  }

  // Calls `visit` on this thread with the top, now and whenever it changes, across reconnections.
  // Returns OK once `visit` returns false, `stop` is requested or the client closes. The timeout
  // applies only until the first message.
  absl::Status Watch(const v1::WatchTopNRequest& request,
                     absl::FunctionRef<bool(const v1::WatchTopNResponse&)> visit,
                     const std::stop_token& stop = {}, const CallOptions& options = {}) const;

  // Makes a call that streams its responses, such as Backup or RestoreKey, and calls `visit` on
  // this thread with each. It stops if that fails, and is complete only if it returns OK. The
  // timeout and retries apply until the first response.
  template <StreamRequest Request>
  absl::Status Stream(const Request& request,
                      absl::FunctionRef<absl::Status(const ResponseOf<Request>&)> visit,
                      const CallOptions& options = {}) const {
    ResponseOf<Request> response;
    return AwaitStream(client_internal::MethodOf<Request>(), request, options, response,
                       [&] { return visit(response); });
  }

  // Ends watches, stops workers, and waits for them and for the calls under way. Later calls fail.
  void Close();

 private:
  friend class Worker;

  void Start(const client_internal::Method& method, const google::protobuf::Message& request,
             const CallOptions& options, client_internal::Completion done) const;
  absl::Status Await(const client_internal::Method& method,
                     const google::protobuf::Message& request, const CallOptions& options,
                     google::protobuf::Message& response) const;
  absl::Status AwaitStream(const client_internal::Method& method,
                           const google::protobuf::Message& request, const CallOptions& options,
                           google::protobuf::Message& response,
                           absl::FunctionRef<absl::Status()> on_response) const;

  const std::unique_ptr<client_internal::Dispatcher> dispatcher_;
};

// An input range: it can be walked once.
template <UnaryRequest Request>
class PageRange {
 public:
  using Page = absl::StatusOr<ResponseOf<Request>>;

  struct Iterator {
    using value_type = Page;
    using difference_type = std::ptrdiff_t;

    Page& operator*() const { return *range->page_; }
    Iterator& operator++() {
      range->Fetch();
      return *this;
    }
    void operator++(int) { ++*this; }
    bool operator==(std::default_sentinel_t /*end*/) const { return !range->page_.has_value(); }

    PageRange* range = nullptr;
  };

  PageRange(const Client& client, Request request, const CallOptions& options)
      : client_(&client), request_(std::move(request)), options_(options) {}

  Iterator begin() { return ++Iterator{this}; }
  std::default_sentinel_t end() const { return {}; }

 private:
  void Fetch() {
    if (!has_more_) return page_.reset();
    const Page& page = page_.emplace(client_->Call(request_, options_));
    has_more_ = page.ok() && !page->next_page_token().empty();
    if (has_more_) request_.set_page_token(page->next_page_token());
  }

  const Client* client_;
  Request request_;
  CallOptions options_;
  std::optional<Page> page_;
  bool has_more_ = true;
};

}  // namespace rung
