#pragma once

#include <chrono>
#include <deque>
#include <list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "service/api/stream.h"
#include "service/calls/route.h"

namespace rung::service {

// A streaming call, whatever carries it: admits it, gives it a handler or relays it to another
// node, and queues its messages. A subclass moves them, one at a time in each direction. It reports
// each step's end by an On method, never from within the step, and keeps the call alive until
// OnEnded.
class StreamCall : public Stream, public std::enable_shared_from_this<StreamCall> {
 public:
  Engine& engine() const final { return route_.engine; }
  const Method& method() const final { return route_.method; }
  const Caller& caller() const final { return *caller_; }
  Authority needs() const final { return needs_; }

  void Read() final;
  void Write(std::string bytes) final;
  void WriteShared(std::string_view bytes, std::shared_ptr<const void> owner) final;
  size_t unwritten() const final { return outgoing_.size() + (writing_ ? 1 : 0); }
  void Finish(const absl::Status& status) final;
  void Post(std::function<void()> task) final { route_.loop.Post(std::move(task)); }
  void After(Duration delay, std::function<void()> task) final;

 protected:
  explicit StreamCall(const Route& route) : route_(route), hold_(route.loop) {}

  CallLoop& loop() const { return route_.loop; }

  // The context lasts as long as the call.
  void Begin(const CallContext& context);
  void OnHeadersSent();
  // Nothing, once the client will send no more.
  void OnReceived(std::optional<std::string_view> message);
  void OnSent(bool ok);
  // The status has been sent, or the client has gone.
  void OnEnded();

 private:
  struct Outgoing {
    std::string_view bytes;
    std::shared_ptr<const void> owner;
    size_t counted_bytes = 0;  // As this stream's share of client memory.
  };

  virtual void SendHeaders() = 0;
  virtual void Receive() = 0;
  virtual void Send(std::string_view bytes, std::shared_ptr<const void> owner) = 0;
  // May come with no SendHeaders before it.
  virtual void SendStatus(const absl::Status& status) = 0;

  bool open() const { return !ended_ && !final_status_; }
  void OpenHandler();
  void SetHandler(std::shared_ptr<StreamHandler> handler);
  void Enqueue(Outgoing message);
  void CountUnwritten(size_t bytes);
  void Flush();

  const Route route_;
  CallLoop::Hold hold_;
  Gate::Pass pass_;
  const CallContext* context_ = nullptr;
  const Caller* caller_ = nullptr;
  Authority needs_ = Authority::kLeader;
  std::chrono::steady_clock::time_point arrived_;
  bool relayed_ = false;
  std::shared_ptr<StreamHandler> handler_;

  std::deque<Outgoing> outgoing_;
  size_t unwritten_bytes_ = 0;
  size_t bytes_on_wire_ = 0;  // Of the message being written.
  ClientMemory::Share memory_;
  std::list<CallLoop::Timers::iterator> timers_;
  std::optional<absl::Status> final_status_;
  bool reading_ = false;  // Stays set after the half-close.
  bool has_request_ = false;
  bool writing_ = false;
  bool ended_ = false;
};

}  // namespace rung::service
