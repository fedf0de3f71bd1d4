#include <google/protobuf/util/time_util.h>
#include <grpcpp/create_channel.h>

#include "bench/queue/clients.h"
#include "rung/v1/batch.grpc.pb.h"
#include "rung/v1/queue.grpc.pb.h"

namespace rung::bench {
namespace {

using google::protobuf::Arena;

std::shared_ptr<grpc::Channel> OwnConnection(int port) {
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  return grpc::CreateCustomChannel("127.0.0.1:" + std::to_string(port),
                                   grpc::InsecureChannelCredentials(), arguments);
}

template <typename Stub, typename Request, typename Response>
Response& Call(Stub& stub,
               grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&, Response*),
               const Request& request, Response& response) {
  grpc::ClientContext context;
  const grpc::Status status = (stub.*method)(&context, request, &response);
  Expect(status.ok(), status.error_message());
  return response;
}

class RungClient final : public BatchClient, public TimerClient {
 public:
  explicit RungClient(int port) : channel_(OwnConnection(port)) {
    for (int i = 0; i < kBatchTasks; ++i) {
      v1::ScheduleRequest& task = *schedule_.add_operations()->mutable_schedule();
      task.set_queue("q");
      task.set_payload(kPayload);
      ack_.add_tokens();
    }
    pop_.add_queues("q");
    pop_.set_max_tasks(kBatchTasks);
  }

  void Cycle(const std::vector<std::string>& ids) override {
    for (int i = 0; i < kBatchTasks; ++i) {
      schedule_.mutable_operations(i)->mutable_schedule()->set_id(ids[i]);
    }
    ScheduleBatch();

    Call(queues_, &Queues::PopDue, pop_, popped_);
    Expect(popped_.deliveries_size() == kBatchTasks, "too few deliveries");
    for (int i = 0; i < kBatchTasks; ++i) {
      Expect(popped_.deliveries(i).task().payload() == kPayload, "wrong payload");
      ack_.set_tokens(i, popped_.deliveries(i).token());
    }
    for (const int outcome : Call(queues_, &Queues::Ack, ack_, acked_).outcomes()) {
      Expect(outcome == v1::ACK_OUTCOME_DONE, "ack refused");
    }
  }

  void AddBacklog(int tasks) override {
    for (v1::Operation& operation : *schedule_.mutable_operations()) {
      operation.mutable_schedule()->mutable_delay()->set_seconds(86'400);
    }
    for (int added = 0; added < tasks; added += kBatchTasks) ScheduleBatch();
  }

  void AddTimer(Clock::time_point now, const std::string& payload) override {
    const std::chrono::nanoseconds due = now.time_since_epoch() + std::chrono::seconds(1);
    v1::ScheduleRequest request;
    request.set_queue("q");
    request.set_payload(payload);
    *request.mutable_due_time() =
        google::protobuf::util::TimeUtil::NanosecondsToTimestamp(due.count());
    v1::ScheduleResponse response;
    Call(queues_, &Queues::Schedule, request, response);
  }

  void Receive(int tasks, const std::function<void(const std::string&)>& arrived) override {
    grpc::ClientContext context;
    const auto stream = queues_.StreamDue(&context);
    v1::StreamDueRequest request;
    request.add_queues("q");
    stream->Write(request);
    for (v1::StreamDueResponse response; tasks > 0; tasks -= response.outcomes_size()) {
      Expect(stream->Read(&response), "the stream broke");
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
  using Queues = v1::QueueService::Stub;
  using Batches = v1::BatchService::Stub;

  void ScheduleBatch() {
    Arena arena(arena_block_.data(), arena_block_.size());
    auto& reply = *Arena::CreateMessage<v1::ExecuteResponse>(&arena);
    for (const v1::Result& result : Call(batches_, &Batches::Execute, schedule_, reply).results()) {
      Expect(result.has_schedule(), result.error().message());
    }
  }

  std::shared_ptr<grpc::Channel> channel_;
  Queues queues_{channel_};
  Batches batches_{channel_};
  // Reused, so that the client takes as little as it can of the machine that it shares.
  std::vector<char> arena_block_ = std::vector<char>(128 << 10);
  v1::ExecuteRequest schedule_;
  v1::PopDueRequest pop_;
  v1::PopDueResponse popped_;
  v1::AckRequest ack_;
  v1::AckResponse acked_;
};

}  // namespace

std::unique_ptr<BatchClient> RungBatchClient(int port) {
  return std::make_unique<RungClient>(port);
}
std::unique_ptr<TimerClient> RungTimerClient(int port) {
  return std::make_unique<RungClient>(port);
}

}  // namespace rung::bench
