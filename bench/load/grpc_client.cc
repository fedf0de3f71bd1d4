#include <grpcpp/channel.h>
#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/impl/codegen/proto_utils.h>
#include <grpcpp/support/channel_arguments.h>

#include <deque>
#include <vector>

#include "bench/load/client.h"
#include "rung/v1/batch.pb.h"

namespace rung::bench {
namespace {

using google::protobuf::Arena;
using google::protobuf::MessageLite;

// A batch of one is the plain unary call; a larger one is BatchService.Execute.
class GrpcClient final : public Client {
 public:
  explicit GrpcClient(const Options& options)
      : options_(options), workload_(options), calls_(options.in_flight) {
    grpc::ChannelArguments own_connection;
    own_connection.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
    for (int i = 0; i < options.connections; ++i) {
      stubs_.emplace_back(options.credentials.OpenChannel(options.server, own_connection));
    }
  }

  void Send(int slot, int operations) override {
    Call& call = *(calls_[slot] = std::make_unique<Call>());
    call.slot = slot;
    options_.credentials.Sign(call.context);
    call.request = Arena::CreateMessage<v1::ExecuteRequest>(&call.arena);
    call.response = Arena::CreateMessage<v1::ExecuteResponse>(&call.arena);
    for (int i = 0; i < operations; ++i) Fill(*call.request->add_operations());
    const auto [path, request, response] = Route(call);
    call.reader =
        stubs_[slot % stubs_.size()].PrepareUnaryCall(&call.context, path, *request, &queue_);
    call.reader->StartCall();
    call.reader->Finish(response, &call.status, &call);
  }

  std::optional<int> Receive(Clock::time_point deadline) override {
    const std::chrono::nanoseconds wait = deadline - Clock::now();
    void* tag = nullptr;
    bool ok = false;
    // gRPC's deadlines are good to a millisecond, so a shorter wait has to spin.
    const bool spin = wait < std::chrono::milliseconds(2);
    const gpr_timespec until = spin ? gpr_time_0(GPR_CLOCK_MONOTONIC)
                                    : gpr_time_from_nanos(wait.count() / 2, GPR_TIMESPAN);
    if (queue_.AsyncNext(&tag, &ok, until) != grpc::CompletionQueue::GOT_EVENT) return std::nullopt;
    const Call& call = *static_cast<Call*>(tag);
    Expect(call.status.ok(), call.status.error_message());
    Expect(call.response->results_size() == call.request->operations_size(), "results are missing");
    for (int i = 0; i < call.request->operations_size(); ++i) {
      Check(call.request->operations(i), call.response->results(i));
    }
    return call.slot;
  }

 private:
  struct Call {
    int slot = 0;
    Arena arena;
    v1::ExecuteRequest* request = nullptr;
    v1::ExecuteResponse* response = nullptr;
    grpc::ClientContext context;
    grpc::Status status;
    std::unique_ptr<grpc::ClientAsyncResponseReader<MessageLite>> reader;
  };
  struct Wire {
    std::string path;
    const MessageLite* request;
    MessageLite* response;
  };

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

  Wire Route(const Call& call) const {
    if (options_.batch > 1) return {"/rung.v1.BatchService/Execute", call.request, call.response};
    const std::string service = "/rung.v1.LeaderboardService/";
    const v1::Operation& lone = call.request->operations(0);
    v1::Result& result = *call.response->add_results();
    if (lone.has_top_n()) return {service + "TopN", &lone.top_n(), result.mutable_top_n()};
    if (lone.has_rank()) return {service + "Rank", &lone.rank(), result.mutable_rank()};
    return {service + "AddScore", &lone.add_score(), result.mutable_add_score()};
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
  std::vector<std::unique_ptr<Call>> calls_;
};

}  // namespace

std::unique_ptr<Client> ConnectGrpc(const Options& options) {
  return std::make_unique<GrpcClient>(options);
}

}  // namespace rung::bench
