#include <grpcpp/channel.h>
#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/impl/codegen/proto_utils.h>

#include <deque>
#include <random>
#include <vector>

#include "absl/strings/str_cat.h"
#include "bench/load/board_client.h"
#include "rung/channel.h"

namespace rung::bench {
namespace {

using google::protobuf::Arena;
using google::protobuf::MessageLite;

// So that no timed call pays for it. A failure is left for the first call to explain.
std::shared_ptr<grpc::Channel> Connected(std::shared_ptr<grpc::Channel> channel) {
  for (auto state = channel->GetState(/*try_to_connect=*/true);
       state == GRPC_CHANNEL_IDLE || state == GRPC_CHANNEL_CONNECTING;
       state = channel->GetState(/*try_to_connect=*/true)) {
    channel->WaitForStateChange(state, gpr_inf_future(GPR_CLOCK_MONOTONIC));
  }
  return channel;
}

// Plain gRPC on one thread, which alone can choose the size of each batch and keep up with a
// server. A batch of one is the unary call. For larger ones, each slot has a BatchService.Pipeline,
// on which it sends what a client library would.
class GrpcClient final : public BoardClient {
 public:
  explicit GrpcClient(const Options& options) : BoardClient(options), slots_(options.in_flight) {
    for (int i = 0; i < options.connections; ++i) {
      stubs_.emplace_back(Connected(OpenChannel(options.server(), options.client)));
    }
    if (options.batch == 1) return;
    for (int slot = 0; slot < options.in_flight; ++slot) OpenPipeline(slot);
    const bool writes = options.work != Work::kRank && options.work != Work::kTop;
    if (writes && options.numbered) OpenNumbering();
  }

  void Send(int index, int operations) override {
    Slot& slot = slots_[index];
    slot.arena.Reset();
    slot.request = Arena::CreateMessage<v1::PipelineRequest>(&slot.arena);
    slot.response = Arena::CreateMessage<v1::PipelineResponse>(&slot.arena);
    for (int i = 0; i < operations; ++i) Fill(*slot.request->add_operations());
    if (slot.pipeline == nullptr) return CallUnary(index);
    if (!slot.client_id.empty()) {
      slot.request->set_client_id(slot.client_id);
      slot.request->set_sequence(++slot.sequence);
      slot.request->set_answered_below(slot.sequence);
    }
    slot.events_to_come = 2;
    slot.pipeline->Write(*slot.request, &slot);
    slot.pipeline->Read(slot.response, &slot);
  }

  std::optional<int> Receive(Clock::time_point deadline) override {
    const std::chrono::nanoseconds wait = deadline - Clock::now();
    // gRPC's deadlines are good to a millisecond, so a shorter wait has to spin.
    const bool spin = wait < std::chrono::milliseconds(2);
    Slot* slot = Await(spin ? gpr_time_0(GPR_CLOCK_MONOTONIC)
                            : gpr_time_from_nanos(wait.count() / 2, GPR_TIMESPAN));
    if (slot == nullptr) return std::nullopt;
    Expect(!slot->response->has_error(), slot->response->error().message());
    Expect(slot->response->sequence() == slot->sequence,
           "this server does not number batches; give --numbered false");
    Expect(slot->response->results_size() == slot->request->operations_size(),
           "results are missing");
    for (int i = 0; i < slot->request->operations_size(); ++i) {
      Check(slot->request->operations(i), slot->response->results(i));
    }
    return slot - slots_.data();
  }

 private:
  struct Slot {
    Arena arena;
    v1::PipelineRequest* request = nullptr;
    v1::PipelineResponse* response = nullptr;
    std::optional<grpc::ClientContext> context;
    std::unique_ptr<grpc::ClientAsyncReaderWriter<MessageLite, MessageLite>> pipeline;
    std::string client_id;  // Empty unless its batches are numbered.
    uint64_t sequence = 0;
    grpc::Status status;
    int events_to_come = 0;
    bool broken = false;
  };

  grpc::ClientContext* NewContext(int index) {
    grpc::ClientContext& context = slots_[index].context.emplace();
    slots_[index].events_to_come = 1;
    AddHeaders(context, options_.client);
    return &context;
  }

  void OpenPipeline(int index) {
    Slot& slot = slots_[index];
    slot.pipeline = stubs_[index % stubs_.size()].PrepareCall(
        NewContext(index), "/rung.v1.BatchService/Pipeline", &queue_);
    slot.pipeline->StartCall(&slot);
    while (Await(gpr_inf_future(GPR_CLOCK_MONOTONIC)) == nullptr) {
    }
  }

  // A client's first numbered batch is empty.
  void OpenNumbering() {
    std::random_device random;
    for (int slot = 0; slot < options_.in_flight; ++slot) {
      slots_[slot].client_id = absl::StrCat("rung-bench-", random(), "-", random());
      Send(slot, 0);
    }
    const Clock::time_point give_up = Clock::now() + options_.client.timeout;
    for (int opened = 0; opened < options_.in_flight; opened += Receive(give_up).has_value()) {
      Expect(Clock::now() < give_up, "the server has stopped replying; see --timeout");
    }
  }

  void CallUnary(int index) {
    Slot& slot = slots_[index];
    const auto call = [&](const char* path, const MessageLite& request, MessageLite* response) {
      const auto reader =
          stubs_[index % stubs_.size()].PrepareUnaryCall(NewContext(index), path, request, &queue_);
      reader->StartCall();
      reader->Finish(response, &slot.status, &slot);
    };
    AsCall(slot.request->operations(0), *slot.response->add_results(), call);
  }

  // Takes one event, and returns its slot if that has no more to come.
  Slot* Await(gpr_timespec until) {
    void* tag = nullptr;
    bool ok = false;
    if (queue_.AsyncNext(&tag, &ok, until) != grpc::CompletionQueue::GOT_EVENT) return nullptr;
    Slot& slot = *static_cast<Slot*>(tag);
    if (!ok && !std::exchange(slot.broken, true)) {
      ++slot.events_to_come;
      slot.pipeline->Finish(&slot.status, &slot);
    }
    if (--slot.events_to_come > 0) return nullptr;
    Expect(slot.status.ok() && !slot.broken, slot.status.error_message());
    return &slot;
  }

  grpc::CompletionQueue queue_;
  std::deque<grpc::TemplatedGenericStub<MessageLite, MessageLite>> stubs_;
  std::vector<Slot> slots_;
};

}  // namespace

std::unique_ptr<Client> ConnectGrpc(const Options& options) {
  return std::make_unique<GrpcClient>(options);
}

}  // namespace rung::bench
