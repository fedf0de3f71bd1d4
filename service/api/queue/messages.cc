#include "service/api/queue/messages.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "core/queue/policy/limits.h"
#include "service/api/calendar_convert.h"
#include "service/api/convert.h"
#include "service/api/enums.h"

namespace rung::service {
namespace {

void WriteRepeat(int field, const Repeat& repeat, WireWriter& out) {
  v1::Repeat message;
  if (const Duration* interval = repeat.interval()) {
    SetDuration(*interval, *message.mutable_interval());
  } else {
    ToProto(*repeat.calendar(), message.mutable_calendar());
  }
  out.Nested(field, [&] { out.Fields(message); });
}

absl::StatusOr<Repeat> DecodeRepeat(const v1::Repeat& repeat) {
  if (repeat.has_calendar()) {
    RUNG_ASSIGN_OR_RETURN(Calendar calendar, FromProto(repeat.calendar()));
    return Repeat(std::move(calendar));
  }
  if (!repeat.has_interval()) {
    return absl::InvalidArgumentError("repeat is empty; give it an interval or a calendar");
  }
  RUNG_ASSIGN_OR_RETURN(const Duration interval, ToDuration("repeat.interval", repeat.interval()));
  return Repeat(interval);
}

void WriteFailure(int field, const FailedAttempt& failure, WireWriter& out) {
  using Fields = v1::TaskFailure;
  out.Nested(field, [&] {
    out.Integer(Fields::kAttemptFieldNumber, failure.attempt);
    if (failure.time != WallTime()) WriteTime(Fields::kTimeFieldNumber, failure.time, out);
    out.Bytes(Fields::kErrorFieldNumber, failure.error);
    out.Bytes(Fields::kWorkerFieldNumber, failure.worker);
  });
}

void WriteOptions(const Task& task, WireWriter& out) {
  const TaskOptions& options = task.options;
  out.Integer(v1::Task::kPriorityFieldNumber, options.priority);
  out.Bytes(v1::Task::kGroupFieldNumber, options.group);
  if (task.expires) {
    WriteSpan(v1::Task::kExpireAfterFieldNumber, options.expire_after, out);
    WriteTime(v1::Task::kExpireTimeFieldNumber, *task.expires, out);
  }
  options.headers.ForEach([&](const TaskHeaders::Header& header) {
    // An entry of a map is a message of two fields.
    out.Nested(v1::Task::kHeadersFieldNumber, [&] {
      out.Bytes(1, header.name);
      out.Bytes(2, header.value);
    });
  });
}

void WriteHistory(const Task& task, WireWriter& out) {
  WriteTime(v1::Task::kCreateTimeFieldNumber, task.created, out);
  for (const FailedAttempt& failure : task.failures) {
    WriteFailure(v1::Task::kFailuresFieldNumber, failure, out);
  }
  out.Bytes(v1::Task::kWorkerFieldNumber, task.worker);
  if (task.finished) WriteTime(v1::Task::kFinishTimeFieldNumber, *task.finished, out);
}

}  // namespace

absl::StatusOr<std::optional<Duration>> DurationIf(bool present, std::string_view field,
                                                   const google::protobuf::Duration& span) {
  if (!present) return std::nullopt;
  return ToDuration(field, span);
}

absl::StatusOr<ScheduleTask> DecodeSchedule(const v1::ScheduleRequest& request) {
  ScheduleTask command{request.queue(), request.id(), request.payload()};
  RUNG_ASSIGN_OR_RETURN(command.on_conflict,
                        ToEnum("on_conflict", request.on_conflict(), OnConflict::kUpdate));
  if (request.has_due_time()) {
    RUNG_ASSIGN_OR_RETURN(command.due, ToWallTime("due_time", request.due_time()));
  }
  if (request.has_delay()) {
    RUNG_ASSIGN_OR_RETURN(command.delay, ToDuration("delay", request.delay()));
  }
  if (request.has_repeat()) {
    RUNG_ASSIGN_OR_RETURN(Repeat repeat, DecodeRepeat(request.repeat()));
    command.repeat = std::make_shared<Repeat>(std::move(repeat));
  }
  command.priority = request.priority();
  command.group = request.group();
  RUNG_ASSIGN_OR_RETURN(command.expire_after, DurationIf(request.has_expire_after(), "expire_after",
                                                         request.expire_after()));
  command.headers.reserve(request.headers_size());
  for (const auto& [name, value] : request.headers()) command.headers.push_back({name, value});
  return command;
}

absl::StatusOr<TokenCommand> DecodeTokens(
    std::string_view field, const google::protobuf::RepeatedPtrField<std::string>& tokens) {
  TokenCommand command;
  command.tokens.reserve(std::min<size_t>(tokens.size(), kMaxTasksPerCall));
  for (const std::string& text : tokens) {
    RUNG_ASSIGN_OR_RETURN(command.tokens.emplace_back(), LeaseToken::Parse(field, text));
  }
  return command;
}

absl::StatusOr<NackTasks> DecodeNack(const v1::NackRequest& request) {
  RUNG_ASSIGN_OR_RETURN(TokenCommand tokens, DecodeTokens("tokens", request.tokens()));
  RUNG_ASSIGN_OR_RETURN(const auto delay,
                        DurationIf(request.has_delay(), "delay", request.delay()));
  return NackTasks{std::move(tokens), request.error(), delay, request.give_up(), request.release()};
}

absl::StatusOr<ExtendLeases> DecodeExtend(const v1::ExtendRequest& request) {
  RUNG_ASSIGN_OR_RETURN(TokenCommand tokens, DecodeTokens("tokens", request.tokens()));
  RUNG_ASSIGN_OR_RETURN(const auto lease,
                        DurationIf(request.has_lease(), "lease", request.lease()));
  return ExtendLeases{std::move(tokens), lease};
}

void WriteTask(int field, const Task& task, WireWriter& out) {
  out.Nested(field, [&] {
    out.Bytes(v1::Task::kQueueFieldNumber, task.queue);
    out.Bytes(v1::Task::kIdFieldNumber, task.id);
    out.Bytes(v1::Task::kPayloadFieldNumber, task.payload);
    WriteTime(v1::Task::kDueTimeFieldNumber, task.due, out);
    out.Integer(v1::Task::kAttemptsFieldNumber, task.attempts);
    out.Integer(v1::Task::kStateFieldNumber, FromEnum<v1::TaskState>(task.state));
    out.Bytes(v1::Task::kLastErrorFieldNumber, task.last_error());
    if (task.repeat) WriteRepeat(v1::Task::kRepeatFieldNumber, *task.repeat, out);
    if (const std::optional<WallTime>& due = task.replacement_due) {
      WriteTime(v1::Task::kReplacementDueTimeFieldNumber, *due, out);
    }
    WriteOptions(task, out);
    WriteHistory(task, out);
    for (const WallTime time : task.next_times)
      WriteTime(v1::Task::kNextTimesFieldNumber, time, out);
  });
}

void WriteDeliveries(int field, const std::vector<Delivery>& deliveries, Metrics& metrics,
                     WireWriter& out) {
  for (const Delivery& delivery : deliveries) {
    if (delivery.task.attempts == 1) metrics.ObserveLateness(delivery.lateness);
    out.Nested(field, [&] {
      WriteTask(v1::Delivery::kTaskFieldNumber, delivery.task, out);
      out.Bytes(v1::Delivery::kTokenFieldNumber, delivery.token);
      WriteSpan(v1::Delivery::kLeaseFieldNumber, delivery.lease, out);
    });
  }
}

}  // namespace rung::service
