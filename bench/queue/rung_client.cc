#include <google/protobuf/util/time_util.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <optional>
#include <random>
#include <utility>

#include "bench/queue/clients.h"
#include "rung/client.h"
#include "rung/worker.h"

namespace rung::bench {
namespace {

// The load finishes every task in it, so it has a name that no real queue would.
constexpr char kQueue[] = "rung-bench:q";

class RungClient final : public BatchClient, public TimerClient {
 public:
  // `busy_groups` is as for RungBusyClient.
  RungClient(int port, Timing timing, std::optional<int> busy_groups = {})
      : timing_(timing),
        busy_groups_(busy_groups),
        client_({.addresses = {"127.0.0.1:" + std::to_string(port)}}) {}

  void Cycle(const std::vector<std::string>& ids, const Arrived& arrived) override {
    v1::ScheduleRequest task = NewTask(kPayload);
    for (const std::string& id : ids) {
      task.set_id(id);
      Start(InSomeGroup(task, random_()));
    }
    v1::PopDueRequest pop;
    pop.add_queues(kQueue);
    pop.set_max_tasks(kBatchTasks);
    const v1::PopDueResponse popped = Call(pop);
    Expect(popped.deliveries_size() == kBatchTasks, "too few deliveries");

    v1::AckRequest ack;
    for (const v1::Delivery& delivery : popped.deliveries()) {
      Expect(delivery.task().payload() == kPayload, "wrong payload");
      arrived(delivery.task().id());
      ack.add_tokens(delivery.token());
    }
    Expect(std::ranges::count(Call(ack).outcomes(), v1::ACK_OUTCOME_DONE) == kBatchTasks,
           "ack refused");
  }

  void AddBacklog(int tasks) override {
    v1::ScheduleRequest task = NewTask(kPayload);
    if (!busy_groups_) task.mutable_delay()->set_seconds(86'400);
    for (int added = 0; added < tasks; added += kBatchTasks) {
      for (int i = 1; i < kBatchTasks; ++i) Start(InSomeGroup(task, added + i));
      Call(InSomeGroup(task, added));
    }
  }

  void AddTimer(const std::string& payload, Clock::time_point due) override {
    v1::ScheduleRequest task = NewTask(payload);
    if (timing_ == Timing::kDelay) {
      task.mutable_delay()->set_seconds(1);
    } else {
      *task.mutable_due_time() = google::protobuf::util::TimeUtil::NanosecondsToTimestamp(
          due.time_since_epoch() / std::chrono::nanoseconds(1));
    }
    Call(task);
  }

  void Receive(int tasks, const Arrived& arrived) override {
    std::mutex one_at_a_time;
    Worker worker(client_, {.queues = {kQueue}, .concurrency = 10, .max_tasks = tasks},
                  [&](const Job& job) {
                    const std::lock_guard lock(one_at_a_time);
                    arrived(job.task.payload());
                    return absl::OkStatus();
                  });
    Expect(worker.Run().ok(), "the worker failed");
  }

 private:
  const v1::ScheduleRequest& InSomeGroup(v1::ScheduleRequest& task, uint64_t number) {
    if (const int groups = busy_groups_.value_or(0); groups > 0) {
      task.set_group("player" + std::to_string(number % groups));
      task.set_priority(static_cast<int32_t>(1 + random_() % 5));
    }
    return task;
  }

  static v1::ScheduleRequest NewTask(const std::string& payload) {
    v1::ScheduleRequest task;
    task.set_queue(kQueue);
    task.set_payload(payload);
    return task;
  }

  // Calls finish in order, so the next Call sees a failure.
  void Start(const v1::ScheduleRequest& task) {
    client_.CallAsync(task, [this](const auto& reply) {
      if (!reply.ok()) refused_ = true;
    });
  }

  template <typename Request>
  ResponseOf<Request> Call(const Request& request) {
    auto reply = client_.Call(request);
    Expect(reply.ok() && !refused_, reply.ok() ? "schedule refused" : reply.status().ToString());
    return *std::move(reply);
  }

  Timing timing_;
  std::optional<int> busy_groups_;
  std::mt19937_64 random_{std::random_device()()};
  std::atomic<bool> refused_ = false;
  Client client_;
};

}  // namespace

std::unique_ptr<BatchClient> RungBatchClient(int port) {
  return std::make_unique<RungClient>(port, Timing::kDelay);
}
std::unique_ptr<BatchClient> RungBusyClient(int port, int groups) {
  return std::make_unique<RungClient>(port, Timing::kDelay, groups);
}
std::unique_ptr<TimerClient> RungTimerClient(int port, Timing timing) {
  return std::make_unique<RungClient>(port, timing);
}

}  // namespace rung::bench
