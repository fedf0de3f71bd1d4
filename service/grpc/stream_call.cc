#include <grpcpp/server_context.h>
#include <grpcpp/support/async_stream.h>

#include <chrono>
#include <deque>
#include <list>
#include <optional>

#include "service/api/stream.h"
#include "service/grpc/calls.h"
#include "service/grpc/grpc_context.h"
#include "service/grpc/grpc_status.h"
#include "service/grpc/relay.h"

namespace rung::service {
namespace {

// Any streaming call. It keeps itself alive while gRPC owes it an event.
class StreamCall final : public Stream, public std::enable_shared_from_this<StreamCall> {
 public:
  explicit StreamCall(const Endpoint& endpoint) : hold_(endpoint.loop), endpoint_(endpoint) {}

  void Accept() {
    context_.AsyncNotifyWhenDone(Expect(on_ended_));
    endpoint_.service.RequestAsyncBidiStreaming(endpoint_.index, &context_, &wire_,
                                                endpoint_.loop.queue(), endpoint_.loop.queue(),
                                                Expect(on_arrived_));
  }

  Engine& engine() const override { return endpoint_.engine; }
  const Method& method() const override { return endpoint_.method; }
  const Caller& caller() const override { return *caller_; }
  Authority needs() const override { return needs_; }

  void Read() override {
    if (open() && !std::exchange(reading_, true)) wire_.Read(&incoming_, Expect(on_read_));
  }
  void Write(std::string bytes) override {
    if (!open()) return;
    CountUnwritten(unwritten_bytes_ + bytes.size());
    outgoing_.push_back({grpc::Slice(bytes), bytes.size()});
    Flush();
  }
  void WriteShared(std::string_view bytes, std::shared_ptr<const void> owner) override {
    if (!open()) return;
    using Owner = std::shared_ptr<const void>;
    const auto release = [](void* held) { delete static_cast<Owner*>(held); };
    // gRPC only reads the bytes.
    outgoing_.push_back({grpc::Slice(const_cast<char*>(bytes.data()), bytes.size(), release,
                                     new Owner(std::move(owner)))});
    Flush();
  }
  size_t unwritten() const override { return outgoing_.size() + (writing_ ? 1 : 0); }
  void Finish(const absl::Status& status) override {
    if (!open()) return;
    final_status_ = status;
    Flush();
  }

  void Post(std::function<void()> task) override { endpoint_.loop.Post(std::move(task)); }
  void After(Duration delay, std::function<void()> task) override {
    if (!open()) return;
    const auto timer = timers_.emplace(timers_.end());
    *timer = endpoint_.loop.After(delay, [this, timer, task = std::move(task)] {
      timers_.erase(timer);
      if (open()) task();
    });
  }

 private:
  struct Outgoing {
    grpc::Slice bytes;
    size_t counted_bytes = 0;  // As this stream's share of client memory.
  };

  bool open() const { return !ended_ && !final_status_; }

  void CountUnwritten(size_t bytes) {
    unwritten_bytes_ = bytes;
    memory_.Set(engine().client_memory(), bytes);
  }

  Event* Expect(Event& event) {
    if (events_to_come_++ == 0) self_ = shared_from_this();
    return &event;
  }
  template <typename Handle>
  Event Counted(Handle handle) {
    return [this, handle](bool ok) {
      handle(ok);
      if (--events_to_come_ == 0) self_ = nullptr;
    };
  }

  void OnArrived(bool ok) {
    if (!ok) {
      --events_to_come_;  // A call that never started is not reported as ended.
      return;
    }
    AcceptStreamCalls(endpoint_);
    if (ended_) return;
    const absl::StatusOr<const Caller*> admitted = endpoint_.gate.Admit(context_, pass_);
    if (!admitted.ok()) return Finish(admitted.status());
    caller_ = *admitted;
    if (endpoint_.loop.forwarder() != nullptr) {
      const absl::StatusOr<Authority> wanted = NeedsOf(context_, method());
      if (!wanted.ok()) return Finish(wanted.status());
      needs_ = *wanted;
    }
    arrived_ = std::chrono::steady_clock::now();
    OpenHandler();
  }

  void OpenHandler() {
    if (engine().authority() >= needs_) return Begin(method().open(shared_from_this()));
    Forwarder& forwarder = *endpoint_.loop.forwarder();
    const Forwarder::Call call{context_, method(), needs_, /*open_ended=*/true, arrived_};
    auto hop = forwarder.Open(call);
    if (!hop.ok()) {
      const std::optional<Duration> delay = forwarder.RetryDelay(call, hop.status());
      return delay ? After(*delay, [this] { OpenHandler(); }) : Finish(hop.status());
    }
    needs_ = Authority::kNone;
    relayed_ = true;
    Begin(StartRelay(shared_from_this(), *std::move(hop), *endpoint_.loop.queue()));
  }

  void Begin(std::shared_ptr<StreamHandler> handler) {
    handler_ = std::move(handler);
    endpoint_.loop.open_streams().insert(this);
    // Some clients do not count a stream as open until they have its headers.
    writing_ = true;
    wire_.SendInitialMetadata(Expect(on_headers_sent_));
  }

  void OnHeadersSent() {
    writing_ = false;
    Read();
    Flush();
  }

  void OnRead(bool ok) {
    if (!open()) return;
    if (ok) {
      reading_ = false;
      has_request_ = true;
      handler_->OnBytes(Received(incoming_).view());
    } else if (has_request_ || method().descriptor->client_streaming()) {
      handler_->OnHalfClose();
    } else {
      Finish(absl::InvalidArgumentError("the call has no request"));
    }
  }

  void Flush() {
    if (writing_ || ended_) return;
    if (!outgoing_.empty()) {
      writing_ = true;
      bytes_on_wire_ = outgoing_.front().counted_bytes;
      endpoint_.loop.senders().Add(context_);
      wire_.Write(grpc::ByteBuffer(&outgoing_.front().bytes, 1), Expect(on_written_));
      outgoing_.pop_front();
    } else if (final_status_) {
      writing_ = true;
      wire_.Finish(ToGrpc(*final_status_), Expect(on_finished_));
    }
  }

  void OnWritten(bool ok) {
    endpoint_.loop.senders().Remove(context_);
    CountUnwritten(unwritten_bytes_ - bytes_on_wire_);
    if (!ok || ended_) return;  // The call is dead, and OnEnded deals with that.
    writing_ = false;
    Flush();
    if (open()) handler_->OnWritten();
  }

  void OnEnded() {
    ended_ = true;
    endpoint_.loop.open_streams().erase(this);
    for (const auto timer : std::exchange(timers_, {})) endpoint_.loop.Cancel(timer);
    if (!relayed_) method().metrics->Count(final_status_.value_or(absl::CancelledError()).code());
    if (handler_) std::exchange(handler_, nullptr)->Close(outgoing_.size());
  }

  EventLoop::Hold hold_;
  const Endpoint& endpoint_;
  Gate::Pass pass_;
  const Caller* caller_ = nullptr;
  Authority needs_ = Authority::kLeader;
  std::chrono::steady_clock::time_point arrived_;
  bool relayed_ = false;
  GrpcContext context_;
  grpc::ServerAsyncReaderWriter<grpc::ByteBuffer, grpc::ByteBuffer> wire_{&context_};
  std::shared_ptr<StreamHandler> handler_;
  std::shared_ptr<StreamCall> self_;
  int events_to_come_ = 0;

  grpc::ByteBuffer incoming_;
  std::deque<Outgoing> outgoing_;
  size_t unwritten_bytes_ = 0;
  size_t bytes_on_wire_ = 0;  // Of the message being written.
  ClientMemory::Share memory_;
  std::list<EventLoop::Timers::iterator> timers_;
  std::optional<absl::Status> final_status_;
  bool reading_ = false;  // Stays set after the half-close.
  bool has_request_ = false;
  bool writing_ = false;
  bool ended_ = false;

  Event on_arrived_ = Counted([this](bool ok) { OnArrived(ok); });
  Event on_headers_sent_ = Counted([this](bool) { OnHeadersSent(); });
  Event on_read_ = Counted([this](bool ok) { OnRead(ok); });
  Event on_written_ = Counted([this](bool ok) { OnWritten(ok); });
  Event on_finished_ = Counted([](bool) {});
  Event on_ended_ = Counted([this](bool) { OnEnded(); });
};

}  // namespace

void AcceptStreamCalls(const Endpoint& endpoint) {
  std::make_shared<StreamCall>(endpoint)->Accept();
}

}  // namespace rung::service
