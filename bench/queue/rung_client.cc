#include <google/protobuf/util/time_util.h>
#include <grpcpp/create_channel.h>

#include <algorithm>

#include "bench/queue/clients.h"
#include "rung/v1/batch.grpc.pb.h"
#include "rung/v1/queue.grpc.pb.h"

namespace rung::bench {
namespace {

using google::protobuf::Arena;

// The load finishes every task in it, so it has a name that no real queue would.
constexpr char kQueue[] = "rung-bench:q";

std::shared_ptr<grpc::Channel> OwnConnection(int port) {
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  return grpc::CreateCustomChannel("127.0.0.1:" + std::to_string(port),
                                   grpc::InsecureChannelCredentials(), arguments);
}

class RungClient final : public BatchClient, public TimerClient {
 public:
  RungClient(int port, Timing timing) : timing_(timing), channel_(OwnConnection(port)) {
    for (int i = 0; i < kBatchTasks; ++i) {
      v1::ScheduleRequest& task = *schedule_.add_operations()->mutable_schedule();
      task.set_queue(kQueue);
      task.set_payload(kPayload);
      ack_tokens_.add_tokens();
    }
    v1::PopDueRequest& pop = *pop_.add_operations()->mutable_pop_due();
    pop.add_queues(kQueue);
    pop.set_max_tasks(kBatchTasks);
  }
  ~RungClient() override {
    pipeline_->WritesDone();
    pipeline_->Finish();
  }

  void Cycle(const std::vector<std::string>& ids, const Arrived& arrived) override {
    for (int i = 0; i < kBatchTasks; ++i) {
      schedule_.mutable_operations(i)->mutable_schedule()->set_id(ids[i]);
    }
    RoundTrip(schedule_);

    const v1::PopDueResponse& popped = RoundTrip(pop_).pop_due();
    Expect(popped.deliveries_size() == kBatchTasks, "too few deliveries");
    for (int i = 0; i < kBatchTasks; ++i) {
      Expect(popped.deliveries(i).task().payload() == kPayload, "wrong payload");
      arrived(popped.deliveries(i).task().id());
      ack_tokens_.set_tokens(i, popped.deliveries(i).token());
    }
    const auto& outcomes = RoundTrip(ack_).ack().outcomes();
    Expect(std::ranges::count(outcomes, v1::ACK_OUTCOME_DONE) == kBatchTasks, "ack refused");
  }

  void AddBacklog(int tasks) override {
    for (v1::Operation& operation : *schedule_.mutable_operations()) {
      operation.mutable_schedule()->mutable_delay()->set_seconds(86'400);
    }
    for (int added = 0; added < tasks; added += kBatchTasks) RoundTrip(schedule_);
  }

  void AddTimer(const std::string& payload, Clock::time_point due) override {
    v1::ScheduleRequest request;
    request.set_queue(kQueue);
    request.set_payload(payload);
    if (timing_ == Timing::kDelay) {
      request.mutable_delay()->set_seconds(1);
    } else {
      *request.mutable_due_time() = google::protobuf::util::TimeUtil::NanosecondsToTimestamp(
          due.time_since_epoch() / std::chrono::nanoseconds(1));
    }
    v1::ScheduleResponse response;
    grpc::ClientContext context;
    Expect(queues_.Schedule(&context, request, &response).ok(), "schedule refused");
  }

  void Receive(int tasks, const Arrived& arrived) override {
    grpc::ClientContext context;
    const auto stream = queues_.StreamDue(&context);
    v1::StreamDueRequest request;
    request.add_queues(kQueue);
    stream->Write(request);
    for (v1::StreamDueResponse response; tasks > 0; tasks -= response.outcomes_size()) {
      Expect(stream->Read(&response), "the stream broke");
      for (const v1::TokenOutcome& answer : response.outcomes()) {
        Expect(answer.outcome() == v1::ACK_OUTCOME_DONE, "ack refused");
      }
      request.Clear();
      for (const v1::Delivery& delivery : response.deliveries()) {
        arrived(delivery.task().payload());
        request.add_acks(delivery.token());
      }
      if (!request.acks().empty()) stream->Write(request);
    }
    context.TryCancel();
    stream->Finish();
  }

 private:
  // Returns the first result, which is good until the next call.
  const v1::Result& RoundTrip(const v1::PipelineRequest& batch) {
    arena_.Reset();
    auto* reply = Arena::CreateMessage<v1::PipelineResponse>(&arena_);
    Expect(pipeline_->Write(batch) && pipeline_->Read(reply), "the pipeline broke");
    Expect(reply->results_size() == batch.operations_size(), reply->error().message());
    for (const v1::Result& result : reply->results()) {
      Expect(!result.has_error(), result.error().message());
    }
    return reply->results(0);
  }

  Timing timing_;
  std::shared_ptr<grpc::Channel> channel_;
  v1::QueueService::Stub queues_{channel_};
  grpc::ClientContext pipeline_context_;
  std::unique_ptr<grpc::ClientReaderWriter<v1::PipelineRequest, v1::PipelineResponse>> pipeline_ =
      v1::BatchService::Stub(channel_).Pipeline(&pipeline_context_);
  // Reused, so that the client takes as little as it can of the machine that it shares.
  std::vector<char> arena_block_ = std::vector<char>(128 << 10);
  Arena arena_{arena_block_.data(), arena_block_.size()};
  v1::PipelineRequest schedule_;
  v1::PipelineRequest pop_;
  v1::PipelineRequest ack_;
  v1::AckRequest& ack_tokens_ = *ack_.add_operations()->mutable_ack();
};

}  // namespace

std::unique_ptr<BatchClient> RungBatchClient(int port) {
  return std::make_unique<RungClient>(port, Timing::kDelay);
}
std::unique_ptr<TimerClient> RungTimerClient(int port, Timing timing) {
  return std::make_unique<RungClient>(port, timing);
}

}  // namespace rung::bench
