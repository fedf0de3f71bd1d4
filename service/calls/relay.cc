#include "service/calls/relay.h"

#include <functional>
#include <utility>

#include "core/base/reason.h"
#include "service/calls/call_loop.h"
#include "service/calls/grpc_bytes.h"

namespace rung::service {
namespace {

class Relay final : public StreamHandler {
 public:
  Relay(std::shared_ptr<Stream> stream, std::unique_ptr<Forwarder::Hop> hop,
        grpc::CompletionQueue& queue)
      : StreamHandler(std::move(stream)),
        hop_(std::move(hop)),
        onward_(hop_->stub.PrepareCall(&hop_->context, hop_->path, &queue)) {}

  void Start() {
    onward_->StartCall(Then([this](bool) { SendNext(); }));
    Receive();
  }

 private:
  // A tag that keeps the relay alive until it has come.
  Event* Then(Event handle) {
    auto* event = new Event;
    *event = [event, self = shared_from_this(), handle = std::move(handle)](bool ok) {
      delete event;  // The loop runs a copy.
      handle(ok);
    };
    return event;
  }

  void OnBytes(std::string_view bytes) override {
    ClientMemory& memory = stream().engine().client_memory();
    if (const absl::Status room = memory.CheckRoom(bytes.size()); !room.ok()) {
      // That error promises that nothing ran, which need not be true of the messages before.
      return stream().Finish(has_sent_ ? ErrorFor(Reason::kInDoubt, room.message()) : room);
    }
    has_sent_ = true;
    unsent_.Set(memory, bytes.size());
    Send([this, message = ToBuffer(bytes)] {
      onward_->Write(message, Then([this](bool ok) {
                       unsent_.Clear();
                       if (!ok) return;  // The call is over, and Receive finds out why.
                       SendNext();
                       stream().Read();
                     }));
    });
  }
  void OnHalfClose() override {
    Send([this] { onward_->WritesDone(Then([](bool) {})); });
  }
  void OnWritten() override { Receive(); }
  void OnClose(size_t /*unsent*/) override {
    hop_->context.TryCancel();
    Receive();
  }

  // Only the first can come too early, since each later one is read once the last has gone.
  void Send(std::function<void()> send) {
    next_ = std::move(send);
    if (!sending_) SendNext();
  }
  void SendNext() {
    sending_ = next_ != nullptr && !finishing_;
    if (sending_) std::exchange(next_, nullptr)();
  }

  void Receive() {
    if (std::exchange(receiving_, true)) return;
    onward_->Read(&incoming_, Then([this](bool ok) {
      if (!ok) return Finish();
      receiving_ = false;
      closed() ? Receive() : stream().Write(std::string(Received(incoming_).view()));
    }));
  }

  void Finish() {
    finishing_ = true;
    onward_->Finish(&status_, Then([this](bool) { stream().Finish(hop_->Outcome(status_)); }));
  }

  const std::unique_ptr<Forwarder::Hop> hop_;
  const std::unique_ptr<grpc::GenericClientAsyncReaderWriter> onward_;
  std::function<void()> next_;
  ClientMemory::Share unsent_;
  grpc::ByteBuffer incoming_;
  grpc::Status status_;
  bool sending_ = true;  // Starting the call counts.
  bool has_sent_ = false;
  bool receiving_ = false;
  bool finishing_ = false;
};

}  // namespace

std::shared_ptr<StreamHandler> StartRelay(std::shared_ptr<Stream> stream,
                                          std::unique_ptr<Forwarder::Hop> hop,
                                          grpc::CompletionQueue& queue) {
  auto relay = std::make_shared<Relay>(std::move(stream), std::move(hop), queue);
  relay->Start();
  return relay;
}

}  // namespace rung::service
