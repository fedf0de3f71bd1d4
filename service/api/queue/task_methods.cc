#include <optional>

#include "core/queue/tasks/task_commands.h"
#include "service/api/convert.h"
#include "service/api/enums.h"
#include "service/api/queue/messages.h"
#include "service/api/queue/methods.h"

namespace rung::service {
namespace {

// A Duration, or a Timestamp as the span since 1970.
std::optional<Duration> ReadSpan(int field, WireReader& in) {
  const std::optional<std::string_view> bytes = in.Bytes(field);
  if (!bytes) return std::nullopt;
  WireReader fields(*bytes);
  google::protobuf::Duration message;
  message.set_seconds(fields.Integer(google::protobuf::Duration::kSecondsFieldNumber));
  message.set_nanos(fields.Integer(google::protobuf::Duration::kNanosFieldNumber));
  const absl::StatusOr<Duration> span = ToDuration("", message);
  in.Expect(fields.done() && span.ok());
  return span.value_or(Duration::zero());
}

// A task that repeats or has headers goes through DecodeSchedule.
ScheduleTask ReadSchedule(WireReader& in, Arena& /*arena*/) {
  using Fields = v1::ScheduleRequest;
  ScheduleTask command{.queue = in.Text(Fields::kQueueFieldNumber),
                       .id = in.Text(Fields::kIdFieldNumber),
                       .payload = in.Bytes(Fields::kPayloadFieldNumber).value_or("")};
  if (const std::optional<Duration> due = ReadSpan(Fields::kDueTimeFieldNumber, in)) {
    command.due = WallTime(*due);
  } else {
    command.delay = ReadSpan(Fields::kDelayFieldNumber, in);
  }
  const absl::StatusOr<OnConflict> policy =
      ToEnum("on_conflict", static_cast<int32_t>(in.Integer(Fields::kOnConflictFieldNumber)),
             OnConflict::kUpdate);
  in.Expect(policy.ok());
  command.on_conflict = policy.value_or(OnConflict{});
  command.priority = static_cast<int32_t>(in.Integer(Fields::kPriorityFieldNumber));
  command.group = in.Text(Fields::kGroupFieldNumber);
  command.expire_after = ReadSpan(Fields::kExpireAfterFieldNumber, in);
  return command;
}

void WriteSchedule(const ScheduleTask::Result& result, WireWriter& out) {
  WriteTask(v1::ScheduleResponse::kTaskFieldNumber, result.task, out);
  out.Integer(v1::ScheduleResponse::kOutcomeFieldNumber,
              FromEnum<v1::ScheduleOutcome>(result.outcome));
}

template <typename Response>
void WriteLoneTask(const Task& task, WireWriter& out) {
  WriteTask(Response::kTaskFieldNumber, task, out);
}

absl::StatusOr<RescheduleTask> DecodeReschedule(const v1::RescheduleRequest& request) {
  RescheduleTask command{request.queue(), request.id()};
  if (request.has_due_time()) {
    RUNG_ASSIGN_OR_RETURN(command.due, ToWallTime("due_time", request.due_time()));
  }
  RUNG_ASSIGN_OR_RETURN(command.shift, DurationIf(request.has_shift(), "shift", request.shift()));
  RUNG_ASSIGN_OR_RETURN(command.delay, DurationIf(request.has_delay(), "delay", request.delay()));
  return command;
}

absl::StatusOr<ListTasks> DecodeListTasks(const v1::ListTasksRequest& request) {
  RUNG_ASSIGN_OR_RETURN(const TaskState state, ToEnum("state", request.state(), TaskState::kDone));
  return ListTasks{request.queue(), state, request.page_size(), request.page_token(),
                   FilterOf(request)};
}

void WriteTaskPage(const ListTasks::Result& page, WireWriter& out) {
  for (const Task& task : page.tasks)
    WriteTask(v1::ListTasksResponse::kTasksFieldNumber, task, out);
  out.Bytes(v1::ListTasksResponse::kNextPageTokenFieldNumber, page.next_page_token);
}

}  // namespace

void AddTaskMethods(MethodTable& methods) {
  methods.AddUnary<v1::ScheduleRequest, v1::ScheduleResponse>(DecodeSchedule, WriteSchedule,
                                                              ReadSchedule);
  methods.AddUnary<v1::RescheduleRequest, v1::RescheduleResponse>(
      DecodeReschedule, WriteLoneTask<v1::RescheduleResponse>);
  methods.AddUnary<v1::CancelRequest, v1::CancelResponse>(
      [](const v1::CancelRequest& request) {
        return CancelTask{request.queue(), request.id()};
      },
      WriteLoneTask<v1::CancelResponse>);
  methods.AddUnary<v1::GetTaskRequest, v1::GetTaskResponse>(
      [](const v1::GetTaskRequest& request) {
        return GetTask{request.queue(), request.id()};
      },
      WriteLoneTask<v1::GetTaskResponse>);
  methods.AddUnary<v1::ListTasksRequest, v1::ListTasksResponse>(DecodeListTasks, WriteTaskPage);
}

}  // namespace rung::service
