#include "cli/queue/worker.h"

#include <google/protobuf/util/time_util.h>

#include <chrono>
#include <optional>
#include <thread>
#include <utility>

#include "absl/strings/str_format.h"
#include "cli/queue/child_process.h"
#include "cli/text/unicode.h"

namespace rung::cli {
namespace {

constexpr std::chrono::milliseconds kRetryPause{250};

}  // namespace

Worker::Worker(const Connection& server, const Output& output, v1::StreamDueRequest opening,
               std::vector<std::string> command, int64_t count)
    : server_(server),
      output_(output),
      opening_(std::move(opening)),
      command_(std::move(command)),
      tasks_left_(count) {
  // Each thread has a stream of its own, so that no task waits here behind a slow one.
  opening_.set_max_in_flight(1);
  opening_.mutable_heartbeat_interval()->set_seconds(3600);  // The channel's pings do that job.
}

void Worker::Abort() {
  Drain();
  aborting_.request_stop();
}

void Worker::Run() {
  bool wants_task = tasks_left_-- > 0;
  while (wants_task && !draining_.stop_requested()) {
    Retry(draining_, [&] { wants_task = RunStream(); });
  }
}

bool Worker::RunStream() {
  TaskStream stream(server_, opening_, draining_.get_token(), aborting_.get_token());
  bool wants_task = true;
  while (const std::optional<v1::Delivery> delivery = stream.Next()) {
    const Outcome outcome = RunTask(*delivery, stream);
    wants_task = tasks_left_-- > 0 && !draining_.stop_requested();
    if (!wants_task) StopTaking(stream);  // First, or the report would bring another task.
    Report(*delivery, outcome);
  }
  const grpc::Status status = stream.Finish();
  if (!wants_task || draining_.stop_requested()) return false;
  if (status.error_code() != grpc::StatusCode::CANCELLED) server_.Check(status);
  return true;
}

Worker::Outcome Worker::RunTask(const v1::Delivery& delivery, TaskStream& stream) {
  if (draining_.stop_requested()) return {Outcome::kInterrupted};
  try {
    if (!command_.empty()) return RunCommand(delivery, stream);
    const MutexLock lock(printing_);
    output_.Show(delivery.task(), delivery.task().id() + "  " + delivery.task().payload());
    return {};
  } catch (const Failure& failure) {  // The fault is this worker's, not the task's.
    Drain();
    StopTaking(stream);
    Report(delivery, {Outcome::kInterrupted, Printable(failure.what())});
    throw;
  }
}

Worker::Outcome Worker::RunCommand(const v1::Delivery& delivery, TaskStream& stream) {
  const v1::Task& task = delivery.task();
  ChildProcess child(command_,
                     {"RUNG_TASK_QUEUE=" + task.queue(), "RUNG_TASK_ID=" + task.id(),
                      "RUNG_TASK_ATTEMPT=" + std::to_string(task.attempts())},
                     task.payload());
  const std::stop_callback terminate(aborting_.get_token(), [&] { child.Terminate(); });
  const std::chrono::microseconds lease(
      google::protobuf::util::TimeUtil::DurationToMicroseconds(delivery.lease()));
  for (std::chrono::microseconds wait = lease / 3; !child.WaitFor(wait);) {
    const std::optional<v1::AckOutcome> outcome = ExtendLease(delivery);
    wait = outcome ? lease / 3 : std::chrono::microseconds::zero();
    // A server that is down gives the task to no one.
    if (!outcome || *outcome == v1::ACK_OUTCOME_DONE) continue;
    Output::Warn(absl::StrFormat("stopping task %s: it was cancelled, or is with another worker",
                                 task.id()));
    child.Terminate();
    StopTaking(stream);  // Its credit is back, and the next task must not wait for this one's end.
    break;
  }
  const ChildProcess::End end = child.Wait();
  if (end.succeeded()) return {};
  // A service manager may signal the command along with this process.
  const bool interrupted =
      aborting_.stop_requested() || (draining_.stop_requested() && end.by_stop_signal());
  return {interrupted ? Outcome::kInterrupted : Outcome::kFailed, "the command " + end.Text()};
}

std::optional<v1::AckOutcome> Worker::ExtendLease(const v1::Delivery& delivery) {
  v1::ExtendRequest request;
  request.add_tokens(delivery.token());
  std::optional<v1::AckOutcome> outcome;
  Attempt([&] { outcome = server_.Call(&Queues::Extend, request).outcomes(0); });
  return outcome;
}

void Worker::StopTaking(TaskStream& stream) {
  stream.Stop();
  while (const auto unwanted = stream.Next()) Report(*unwanted, {Outcome::kInterrupted});
}

void Worker::Report(const v1::Delivery& delivery, const Outcome& outcome) {
  if (outcome.kind == Outcome::kDone) {
    v1::AckRequest ack;
    ack.add_tokens(delivery.token());
    Retry(aborting_, [&] { server_.Call(&Queues::Ack, ack); });
    return;
  }
  v1::NackRequest nack;
  nack.add_tokens(delivery.token());
  nack.set_error(outcome.error);
  nack.set_release(outcome.kind == Outcome::kInterrupted);
  if (outcome.kind == Outcome::kFailed) {
    Output::Warn(absl::StrFormat("task %s failed on attempt %d: %s", delivery.task().id(),
                                 delivery.task().attempts(), nack.error()));
  }
  Retry(aborting_, [&] { server_.Call(&Queues::Nack, nack); });
}

bool Worker::Attempt(const std::function<void()>& call) {
  try {
    call();
  } catch (const Failure& failure) {
    if (failure.code() != ExitCode::kUnavailable) throw;
    if (connected_.exchange(false)) Output::Warn(std::string(failure.what()) + " Trying again.");
    // gRPC reconnects only while a thread waits on the channel, or else in steps of 5 s.
    const auto next_try = std::chrono::system_clock::now() + kRetryPause;
    if (server_.channel()->WaitForConnected(next_try)) std::this_thread::sleep_for(kRetryPause);
    return false;
  }
  connected_ = true;
  return true;
}

void Worker::Retry(const std::stop_source& until, const std::function<void()>& call) {
  while (!Attempt(call) && !until.stop_requested()) {
  }
}

}  // namespace rung::cli
