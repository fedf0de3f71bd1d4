#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/status/statusor.h"
#include "core/base/time.h"
#include "service/api/exchange.h"
#include "service/engine/engine.h"

namespace rung::service {

// The transport under a streaming call. Each stream belongs to one thread, which runs all of its
// callbacks; only Post may be called from another. Once it is finishing or closed, Read, Write,
// Finish and After do nothing.
class Stream {
 public:
  virtual ~Stream() = default;

  virtual Engine& engine() const = 0;
  virtual const Method& method() const = 0;
  virtual const Caller& caller() const = 0;
  // What it needs of this node, for as long as it is open.
  virtual Authority needs() const = 0;

  // Asks for the next message, unless that has been done. The first comes unasked.
  virtual void Read() = 0;
  // Queues a message, with no bound: watch unwritten().
  virtual void Write(std::string bytes) = 0;
  // The same with no copy, for bytes that many streams send. `owner` keeps them alive, and counts
  // them as client memory.
  virtual void WriteShared(std::string_view bytes, std::shared_ptr<const void> owner) = 0;
  // How many messages have yet to get their OnWritten.
  virtual size_t unwritten() const = 0;
  // Ends the call after the queued messages.
  virtual void Finish(const absl::Status& status) = 0;

  // Runs `task` soon, never inline, and even after the close. Safe under the engine's lock.
  virtual void Post(std::function<void()> task) = 0;
  // Runs `task` after `delay`, unless the stream closes first.
  virtual void After(Duration delay, std::function<void()> task) = 0;
};

// What a streaming RPC does. It lives until the stream is closed and its requests are done.
class StreamHandler : public std::enable_shared_from_this<StreamHandler> {
 public:
  explicit StreamHandler(std::shared_ptr<Stream> stream) : stream_(std::move(stream)) {}
  virtual ~StreamHandler() = default;

  virtual void OnBytes(std::string_view bytes) = 0;
  // The client will send no more, but still receives.
  virtual void OnHalfClose() {}
  // The oldest unwritten message has been handed to the connection.
  virtual void OnWritten() {}
  // Called by the transport: cancels the requests that wait, and calls OnClose.
  void Close(size_t unsent);

 protected:
  // The call is over, for whatever reason. The last `unsent` messages certainly never left.
  virtual void OnClose(size_t /*unsent*/) {}

  Stream& stream() const { return *stream_; }
  bool closed() const { return closed_; }

  // Runs a command, and later `then(absl::StatusOr<Result>)` on the stream's thread: always, even
  // after the close. What the command points to must last until then; `then` may own it.
  // The request that is returned may be given to Engine::Cancel until `then` has run.
  template <Command C, typename Then>
  Request* Submit(C command, Duration wait, Then then) {
    auto* job = new Job<C, Then>(shared_from_this(), std::move(command), std::move(then));
    Start(*job, wait);
    return job;
  }

 private:
  template <Command C, typename Then>
  class Job final : public Request {
   public:
    Job(std::shared_ptr<StreamHandler> handler, C command, Then then)
        : handler_(std::move(handler)), bound_(std::move(command)), then_(std::move(then)) {
      operations = {&operation_, 1};
    }

    void Done(absl::Status status) override {
      if (!status.ok()) bound_.Refuse(std::move(status));
      handler_->stream_->Post([this] {
        handler_->waiting_.erase(this);
        then_(std::move(bound_.result));
        delete this;
      });
    }

   private:
    std::shared_ptr<StreamHandler> handler_;
    Bound<C> bound_;
    Operation* const operation_ = &bound_;
    Then then_;
  };

  void Start(Request& request, Duration wait);

  std::shared_ptr<Stream> stream_;
  absl::flat_hash_set<Request*> waiting_;
  bool closed_ = false;
};

// A handler that deals in messages. One that does not parse ends the call.
template <typename In, typename Out>
class TypedStreamHandler : public StreamHandler {
 public:
  using RequestMessage = In;
  using ResponseMessage = Out;
  using StreamHandler::StreamHandler;

 protected:
  virtual void OnMessage(In message) = 0;
  void Write(const Out& message) { stream().Write(message.SerializeAsString()); }

 private:
  void OnBytes(std::string_view bytes) final {
    In message;
    if (const absl::Status status = ParseRequest(bytes, message); !status.ok()) {
      return stream().Finish(status);
    }
    OnMessage(std::move(message));
  }
};

}  // namespace rung::service
