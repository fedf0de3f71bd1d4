#include "clients/cpp/src/rpc.h"

#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/support/byte_buffer.h>

#include <cassert>
#include <deque>
#include <utility>

#include "clients/cpp/src/status.h"
#include "clients/cpp/src/trace.h"
#include "rung/channel.h"

namespace rung::client_internal {
namespace {

// The channel goes on connecting, so a slow address is ready by its next turn.
constexpr std::chrono::milliseconds kPatienceToConnect{250};

}  // namespace

struct Rpc::State : std::enable_shared_from_this<State> {
  struct Outgoing {
    grpc::Slice bytes;
    bool last;
  };

  State(Route& route, Listener& listener) : route(route), listener(&listener) {}

  void* Then(void (State::*step)(bool)) {
    return Loop::Tag([self = shared_from_this(), step](bool ok) {
      if (self->listener != nullptr) ((*self).*step)(ok);
    });
  }

  void OnStarted(bool ok) {
    if (!ok) return Finish();
    open = true;
    patience.Cancel();
    Read();
    listener->OnOpen();
  }

  void Read() { call->Read(&incoming, Then(&State::OnRead)); }

  void OnRead(bool ok) {
    if (!ok) return Finish();
    grpc::Slice bytes;
    if (!incoming.TrySingleSlice(&bytes).ok()) (void)incoming.DumpToSingleSlice(&bytes);
    incoming.Clear();
    listener->OnMessage({reinterpret_cast<const char*>(bytes.begin()), bytes.size()});
  }

  void WriteNext() {
    grpc::WriteOptions options;
    if (outgoing.front().last) options.set_last_message();
    call->Write(grpc::ByteBuffer(&outgoing.front().bytes, 1), options, Then(&State::OnWritten));
  }

  // A write that fails is noticed by the read.
  void OnWritten(bool ok) {
    if (!ok) return;
    outgoing.pop_front();
    if (open && !outgoing.empty()) WriteNext();
  }

  void Finish() {
    open = false;
    patience.Cancel();
    call->Finish(&status, Then(&State::OnFinished));
  }

  void OnFinished(bool /*ok*/) { End(FromGrpc(status)); }

  void End(absl::Status end) {
    if (IsTransient(end)) route.Avoid(address);
    std::exchange(listener, nullptr)->OnEnd(std::move(end));
  }

  Route& route;
  Listener* listener;  // Null once it has been told of the end, or has let go.
  const size_t address = route.Pick();
  grpc::ClientContext context;
  std::unique_ptr<grpc::GenericClientAsyncReaderWriter> call;
  Timer patience{route.loop()};
  bool open = false;
  grpc::ByteBuffer incoming;
  std::deque<Outgoing> outgoing;  // The first is being written.
  grpc::Status status;
};

Rpc::Rpc(Route& route, const std::string& path, Listener& listener, const Options& options)
    : state_(std::make_shared<State>(route, listener)) {
  State& state = *state_;
  AddHeaders(state.context, route.options());
  if (!options.traceparent.empty()) {
    state.context.AddMetadata(kTraceparent, std::string(options.traceparent));
  }
  if (options.deadline) {
    state.context.set_deadline(std::chrono::system_clock::now() +
                               (*options.deadline - Clock::now()));
  }
  state.call = grpc::GenericStub(route.channel(state.address))
                   .PrepareCall(&state.context, path, route.loop().queue());
  state.call->StartCall(state.Then(&State::OnStarted));

  if (route.size() == 1 || options.last_chance) return;
  state.patience.Set(FromNow(kPatienceToConnect), [state = state_] {
    const std::string& address = state->route.options().addresses[state->address];
    state->End(absl::UnavailableError("no answer from " + address));
  });
}

Rpc::~Rpc() {
  state_->listener = nullptr;
  state_->patience.Cancel();
  state_->context.TryCancel();
}

bool Rpc::is_open() const { return state_->open; }

void Rpc::Write(std::string_view bytes, bool last) {
  assert(is_open());
  state_->outgoing.push_back({grpc::Slice(bytes.data(), bytes.size()), last});
  if (state_->outgoing.size() == 1) state_->WriteNext();
}

void Rpc::Read() { state_->Read(); }

void Rpc::AvoidAddress() { state_->route.Avoid(state_->address); }

}  // namespace rung::client_internal
