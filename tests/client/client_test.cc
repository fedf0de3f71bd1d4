// What a client does with no server. The rest is in tests/e2e/clients.
#include "rung/client.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <atomic>
#include <chrono>
#include <future>
#include <ranges>
#include <thread>
#include <vector>

#include "rung/worker.h"

namespace rung {
namespace {

using std::chrono::hours;
using std::chrono::milliseconds;
using ::testing::HasSubstr;

static_assert(std::same_as<ResponseOf<v1::SetServiceAddRequest>, v1::SetServiceAddResponse>);
static_assert(!UnaryRequest<v1::WatchTopNRequest> && !UnaryRequest<v1::TopNResponse>);
static_assert(std::same_as<ResponseOf<v1::RestoreKeyRequest>, v1::RestoreKeyResponse>);
static_assert(StreamRequest<v1::BackupRequest> && !StreamRequest<v1::CompleteRequest>);
static_assert(!StreamRequest<v1::StreamDueRequest> && !UnaryRequest<v1::PipelineRequest>);
static_assert(std::ranges::input_range<PageRange<v1::TopNRequest>>);

ClientOptions NoServer(milliseconds timeout = milliseconds(5)) {
  return {.addresses = {"unix:" + testing::TempDir() + "no-such-folder/rung.sock"},
          .timeout = timeout};
}

JobResult DoNothing(const Job& /*job*/) { return absl::OkStatus(); }

TEST(ClientTest, ACallThatWasNeverSentSaysWhy) {
  const Client client(NoServer());
  absl::Status status;
  // On a busy machine, a short deadline can pass before the first attempt has failed.
  for (milliseconds timeout(50); timeout < milliseconds(30'000); timeout *= 4) {
    status = client.Call(v1::AddScoreRequest(), {.timeout = timeout}).status();
    if (status.message().find("No such file") != std::string::npos) break;
  }
  EXPECT_TRUE(absl::IsDeadlineExceeded(status));
  EXPECT_THAT(status.ToString(), HasSubstr("before the call could be sent"));
  EXPECT_THAT(status.ToString(), HasSubstr("No such file"));
  EXPECT_FALSE(InDoubt(status));
}

TEST(ClientTest, WithoutRetriesACallFailsAsSoonAsNoAddressAnswers) {
  ClientOptions options = NoServer(milliseconds::max());
  options.addresses.push_back(options.addresses.front());
  const absl::Status status =
      Client(options).Call(v1::AddScoreRequest(), {.retry = false}).status();
  EXPECT_TRUE(absl::IsUnavailable(status)) << status;
  EXPECT_FALSE(InDoubt(status));
}

TEST(ClientTest, BadOptionsFailEveryCallAndWorker) {
  const Client client({.addresses = {"no port"}});
  EXPECT_TRUE(absl::IsInvalidArgument(client.Call(v1::TopNRequest()).status()));
  EXPECT_TRUE(absl::IsInvalidArgument(Worker(client, {.queues = {"q"}}, DoNothing).Run()));
}

TEST(ClientTest, TextThatIsNotUtf8IsRefusedBeforeItCanSpoilABatch) {
  const Client client(NoServer(hours(1)));
  v1::CompleteRequest request;
  (*request.add_tasks()->mutable_headers())["name"] = "zo\xEB";
  EXPECT_EQ(client.Call(request).status(), absl::InvalidArgumentError("value is not UTF-8"));
}

TEST(ClientTest, TheCallsUnderWayAreBoundedInNumber) {
  ClientOptions options = NoServer();
  options.max_pending_calls = 2;
  const Client client(options);
  std::promise<void> proceed;
  std::promise<void> held;
  std::future<void> may_proceed = proceed.get_future();
  client.CallAsync(v1::TopNRequest(), [&](const auto&) {  // Holds the thread, so none expires.
    held.set_value();
    may_proceed.wait();
  });
  held.get_future().wait();
  auto first = client.CallAsync(v1::TopNRequest());
  auto second = client.CallAsync(v1::TopNRequest());
  EXPECT_TRUE(absl::IsResourceExhausted(client.Call(v1::TopNRequest()).status()));
  proceed.set_value();
  EXPECT_TRUE(absl::IsDeadlineExceeded(first.get().status()));
  EXPECT_TRUE(absl::IsDeadlineExceeded(second.get().status()));
}

TEST(ClientTest, ACallbackThatWouldWaitForItselfGetsAnError) {
  const Client client(NoServer());
  std::promise<absl::Status> inner;
  client.CallAsync(v1::TopNRequest(),
                   [&](const auto&) { inner.set_value(client.Call(v1::TopNRequest()).status()); });
  EXPECT_THAT(inner.get_future().get().ToString(), HasSubstr("use CallAsync"));
}

TEST(ClientTest, AnErrorIsTheLastPage) {
  const Client client(NoServer());
  std::vector<absl::StatusCode> codes;
  for (const auto& page : client.Pages(v1::TopNRequest())) codes.push_back(page.status().code());
  EXPECT_THAT(codes, testing::ElementsAre(absl::StatusCode::kDeadlineExceeded));
}

TEST(ClientTest, EveryCallFinishesOnceThoughThreadsRaceWithClose) {
  Client client(NoServer());
  std::atomic<int> started = 0;
  std::atomic<int> finished = 0;
  std::atomic<bool> closed = false;
  std::vector<std::jthread> threads;
  for (const char* request_id : {"", "", "alone"}) {
    threads.emplace_back([&, request_id] {
      v1::AddScoreRequest request;
      request.set_request_id(request_id);
      for (; !closed; std::this_thread::yield()) {
        ++started;
        client.CallAsync(request, [&](const auto&) { ++finished; });
        (void)client.Call(request, {.timeout = milliseconds(0)});
      }
    });
  }
  while (finished < 50) std::this_thread::yield();
  client.Close();
  closed = true;
  threads.clear();
  EXPECT_EQ(finished, started);
  EXPECT_THAT(client.Call(v1::TopNRequest()).status().ToString(), HasSubstr("closed"));
}

TEST(ClientTest, AWatchEndsWhenItIsStopped) {
  const Client client(NoServer(hours(1)));
  const std::jthread watcher([&](const std::stop_token& stop) {
    EXPECT_EQ(client.Watch(
                  {}, [](const auto&) { return true; }, stop),
              absl::OkStatus());
  });
}

TEST(WorkerTest, ClosingTheClientStopsAWorkerThatIsRetrying) {
  Client client(NoServer());
  std::promise<void> retrying;
  Worker worker(client, {.queues = {"q"}, .on_retry = [&](const auto&) { retrying.set_value(); }},
                DoNothing);
  const std::jthread closer([&] {
    retrying.get_future().wait();
    client.Close();
  });
  EXPECT_EQ(worker.Run(), absl::OkStatus());
}

TEST(WorkerTest, AStopBeforeRunIsNotLost) {
  const Client client(NoServer());
  Worker worker(client, {.queues = {"q"}}, DoNothing);
  worker.Stop();
  EXPECT_EQ(worker.Run(), absl::OkStatus());
  EXPECT_TRUE(absl::IsFailedPrecondition(worker.Run()));
}

}  // namespace
}  // namespace rung
