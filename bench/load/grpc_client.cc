#include <grpcpp/channel.h>
#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/impl/codegen/proto_utils.h>
#include <grpcpp/support/channel_arguments.h>

#include <deque>
#include <vector>

#include "absl/time/clock.h"
#include "bench/load/client.h"
#include "rung/v1/batch.pb.h"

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

// A batch of one is the plain unary call. For larger ones, each slot has a BatchService.Pipeline.
class GrpcClient final : public Client {
 public:
  explicit GrpcClient(const Options& options)
      : options_(options), workload_(options), slots_(options.in_flight) {
    Expect(options.connections <= options.in_flight,
           "some connections would be idle; raise --in-flight to --connections");
    grpc::ChannelArguments own_connection;
    own_connection.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
    for (int i = 0; i < options.connections; ++i) {
      stubs_.emplace_back(
          Connected(options.credentials.OpenChannel(options.server, own_connection)));
    }
    for (int slot = 0; options.batch > 1 && slot < options.in_flight; ++slot) OpenPipeline(slot);
  }

  std::optional<std::string> FindRealData() override {
    v1::TopNRequest top;
    top.set_board(options_.key);
    top.set_n(1000);
    bool has_members = false;
    do {
      const auto page = Ask<v1::TopNResponse>("/rung.v1.LeaderboardService/TopN", top);
      if (!page.season().id().empty()) return "seasons";
      for (const v1::Entry& entry : page.entries()) {
        if (!Workload::IsMadeUp(entry.member())) return "the member " + entry.member();
        has_members = true;
      }
      top.set_page_token(page.next_page_token());
    } while (!top.page_token().empty());

    v1::KeyServiceDescribeRequest key;
    key.set_key(options_.key);
    if (Ask<v1::KeyServiceDescribeResponse>("/rung.v1.KeyService/Describe", key).type() !=
        "board") {
      return std::nullopt;
    }
    v1::ListHiddenMembersRequest list;
    list.set_board(options_.key);
    const auto hidden =
        Ask<v1::ListHiddenMembersResponse>("/rung.v1.LeaderboardService/ListHiddenMembers", list);
    if (!hidden.members().empty()) return "the hidden member " + hidden.members(0);
    // An empty board exists only if someone gave it settings.
    return has_members ? std::nullopt : std::optional<std::string>("a board");
  }

  void Send(int index, int operations) override {
    Slot& slot = slots_[index];
    slot.arena.Reset();
    slot.request = Arena::CreateMessage<v1::PipelineRequest>(&slot.arena);
    slot.response = Arena::CreateMessage<v1::PipelineResponse>(&slot.arena);
    for (int i = 0; i < operations; ++i) Fill(*slot.request->add_operations());
    if (slot.pipeline == nullptr) return CallUnary(index);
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
    grpc::Status status;
    int events_to_come = 0;
    bool broken = false;
  };

  grpc::ClientContext* NewContext(int index) {
    grpc::ClientContext& context = slots_[index].context.emplace();
    slots_[index].events_to_come = 1;
    options_.credentials.Sign(context);
    return &context;
  }

  // Makes one call and waits for it. Only for use before the load starts.
  template <typename Response>
  Response Ask(const char* path, const MessageLite& request) {
    Slot slot;
    slot.events_to_come = 1;
    grpc::ClientContext& context = slot.context.emplace();
    options_.credentials.Sign(context);
    context.set_deadline(absl::ToChronoTime(absl::Now() + absl::Seconds(options_.timeout_seconds)));
    Response response;
    const auto reader = stubs_.front().PrepareUnaryCall(&context, path, request, &queue_);
    reader->StartCall();
    reader->Finish(&response, &slot.status, &slot);
    while (Await(gpr_inf_future(GPR_CLOCK_MONOTONIC)) == nullptr) {
    }
    return response;
  }

  void OpenPipeline(int index) {
    Slot& slot = slots_[index];
    slot.pipeline = stubs_[index % stubs_.size()].PrepareCall(
        NewContext(index), "/rung.v1.BatchService/Pipeline", &queue_);
    slot.pipeline->StartCall(&slot);
    while (Await(gpr_inf_future(GPR_CLOCK_MONOTONIC)) == nullptr) {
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
    const v1::Operation& lone = slot.request->operations(0);
    v1::Result& result = *slot.response->add_results();
    if (lone.has_top_n()) {
      call("/rung.v1.LeaderboardService/TopN", lone.top_n(), result.mutable_top_n());
    } else if (lone.has_rank()) {
      call("/rung.v1.LeaderboardService/Rank", lone.rank(), result.mutable_rank());
    } else {
      call("/rung.v1.LeaderboardService/AddScore", lone.add_score(), result.mutable_add_score());
    }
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

  void Fill(v1::Operation& operation) {
    if (options_.work == Work::kTop) {
      operation.mutable_top_n()->set_board(options_.key);
      operation.mutable_top_n()->set_n(kTopSize);
    } else if (options_.work == Work::kRank) {
      operation.mutable_rank()->set_board(options_.key);
      operation.mutable_rank()->set_member(std::string(workload_.NextMember()));
    } else {
      v1::AddScoreRequest& request = *operation.mutable_add_score();
      request.set_board(options_.key);
      request.set_member(std::string(workload_.NextMember()));
      request.set_score(static_cast<double>(workload_.NextScore()));
      request.set_mode(v1::SCORE_MODE_SET);
    }
  }

  void Check(const v1::Operation& operation, const v1::Result& result) const {
    if (!options_.check) return;
    Expect(!result.has_error(), result.error().message());
    if (operation.has_top_n()) {
      const auto& entries = result.top_n().entries();
      Expect(entries.size() == static_cast<int>(std::min(kTopSize, options_.members)) &&
                 entries[0].score() >= entries.rbegin()->score(),
             "the top is short or out of order; run --work fill first");
    } else if (operation.has_rank()) {
      const v1::Entry& entry = result.rank().entry();
      Expect(entry.member() == operation.rank().member() && entry.rank() >= 1 &&
                 entry.rank() <= result.rank().total(),
             "a rank is wrong");
    } else {
      Expect(result.add_score().entry().score() == operation.add_score().score(),
             "a score was not set");
    }
  }

  const Options& options_;
  Workload workload_;
  grpc::CompletionQueue queue_;
  std::deque<grpc::TemplatedGenericStub<MessageLite, MessageLite>> stubs_;
  std::vector<Slot> slots_;
};

}  // namespace

std::unique_ptr<Client> ConnectGrpc(const Options& options) {
  return std::make_unique<GrpcClient>(options);
}

}  // namespace rung::bench
