#include "cli/queue/worker.h"

#include <google/protobuf/util/time_util.h>

#include <chrono>
#include <thread>
#include <utility>

#include "absl/strings/str_format.h"
#include "cli/queue/child_process.h"
#include "cli/text/unicode.h"

namespace rung::cli {

Worker::Worker(const Connection& server, const Output& output, v1::PopDueRequest request,
               std::vector<std::string> command)
    : server_(server), output_(output), request_(std::move(request)), command_(std::move(command)) {
  request_.mutable_wait()->set_seconds(600);
}

void Worker::Abort() {
  Drain();
  aborting_.request_stop();
}

bool Worker::RunOne() {
  const std::optional<v1::Delivery> delivery = Take();
  if (!delivery) return false;
  std::string problem;
  try {
    if (command_.empty()) {
      const std::scoped_lock lock(printing_);
      output_.Show(delivery->task(), delivery->task().id() + "  " + delivery->task().payload());
    } else {
      problem = RunCommand(*delivery);
    }
  } catch (const Failure& failure) {
    Report(*delivery, Printable(failure.what()));
    throw;
  }
  Report(*delivery, problem);
  return true;
}

// Each thread asks for one task when it is free, so no task waits here behind a slow one.
std::optional<v1::Delivery> Worker::Take() {
  v1::PopDueResponse reply;
  while (reply.deliveries().empty()) {
    if (draining_.stop_requested()) return std::nullopt;
    Persist(draining_, [&] {
      const auto context = server_.StreamContext();
      const std::stop_callback cancel(draining_.get_token(), [&] { context->TryCancel(); });
      const grpc::Status status = Queues(server_.channel()).PopDue(context.get(), request_, &reply);
      if (status.error_code() == grpc::StatusCode::RESOURCE_EXHAUSTED) {
        throw Failure(status.error_message() + ".", ExitCode::kUnavailable);  // Too many waiters.
      }
      if (status.error_code() != grpc::StatusCode::CANCELLED) server_.Check(status);
    });
  }
  return reply.deliveries(0);
}

std::string Worker::RunCommand(const v1::Delivery& delivery) {
  const v1::Task& task = delivery.task();
  ChildProcess child(command_,
                     {"RUNG_TASK_QUEUE=" + task.queue(), "RUNG_TASK_ID=" + task.id(),
                      "RUNG_TASK_ATTEMPT=" + std::to_string(task.attempts())},
                     task.payload());
  const std::stop_callback terminate(aborting_.get_token(), [&] { child.Terminate(); });
  const std::chrono::microseconds lease(
      google::protobuf::util::TimeUtil::DurationToMicroseconds(delivery.lease()));
  while (!child.WaitFor(lease / 3)) {
    if (KeepLease(delivery)) continue;
    Output::Warn(absl::StrFormat("stopping task %s: it was cancelled, or is with another worker",
                                 task.id()));
    child.Terminate();
    break;
  }
  const std::string problem = child.Problem();
  return problem.empty() ? "" : "the command " + problem;
}

bool Worker::KeepLease(const v1::Delivery& delivery) {
  v1::ExtendRequest request;
  request.add_tokens(delivery.token());
  v1::AckOutcome outcome = v1::ACK_OUTCOME_DONE;  // A server that is down gives the task to no one.
  Attempt([&] { outcome = server_.Call(&Queues::Extend, request).outcomes(0); });
  return outcome == v1::ACK_OUTCOME_DONE;
}

void Worker::Report(const v1::Delivery& delivery, const std::string& problem) {
  if (problem.empty()) {
    v1::AckRequest ack;
    ack.add_tokens(delivery.token());
    Persist(aborting_, [&] { server_.Call(&Queues::Ack, ack); });
    return;
  }
  v1::NackRequest nack;
  nack.add_tokens(delivery.token());
  nack.set_error(problem);
  Output::Warn(absl::StrFormat("task %s failed on attempt %d: %s", delivery.task().id(),
                               delivery.task().attempts(), nack.error()));
  Persist(aborting_, [&] { server_.Call(&Queues::Nack, nack); });
}

bool Worker::Attempt(const std::function<void()>& call) {
  try {
    call();
  } catch (const Failure& failure) {
    if (failure.code() != ExitCode::kUnavailable) throw;
    if (connected_.exchange(false)) Output::Warn(std::string(failure.what()) + " Trying again.");
    return false;
  }
  connected_ = true;
  return true;
}

void Worker::Persist(const std::stop_source& until, const std::function<void()>& call) {
  while (!Attempt(call) && !until.stop_requested()) {
    std::this_thread::sleep_for(std::chrono::milliseconds(250));
  }
}

}  // namespace rung::cli
