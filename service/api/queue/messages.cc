#include "service/api/queue/messages.h"

#include <algorithm>
#include <utility>

#include "core/queue/policy/limits.h"
#include "service/api/calendar_convert.h"
#include "service/api/convert.h"
#include "service/api/enums.h"

namespace rung::service {
namespace {

// A Timestamp has the same fields as a Duration. No time or span here is negative.
void WriteSpan(int field, Duration span, WireWriter& out) {
  google::protobuf::Duration parts;
  SetDuration(span, parts);
  out.Nested(field, [&] {
    out.Integer(google::protobuf::Duration::kSecondsFieldNumber, parts.seconds());
    out.Integer(google::protobuf::Duration::kNanosFieldNumber, parts.nanos());
  });
}

void WriteRepeat(int field, const Repeat& repeat, WireWriter& out) {
  v1::Repeat message;
  if (const Duration* interval = repeat.interval()) {
    SetDuration(*interval, *message.mutable_interval());
  } else {
    ToProto(*repeat.calendar(), message.mutable_calendar());
  }
  out.Nested(field, [&] { out.Fields(message); });
}

}  // namespace

absl::StatusOr<std::optional<Duration>> DurationIf(bool present, std::string_view field,
                                                   const google::protobuf::Duration& span) {
  if (!present) return std::nullopt;
  return ToDuration(field, span);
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
    WriteSpan(v1::Task::kDueTimeFieldNumber, task.due.time_since_epoch(), out);
    out.Integer(v1::Task::kAttemptsFieldNumber, task.attempts);
    out.Integer(v1::Task::kStateFieldNumber, FromEnum<v1::TaskState>(task.state));
    out.Bytes(v1::Task::kLastErrorFieldNumber, task.last_error);
    if (task.repeat) WriteRepeat(v1::Task::kRepeatFieldNumber, *task.repeat, out);
    if (const std::optional<WallTime>& due = task.replacement_due) {
      WriteSpan(v1::Task::kReplacementDueTimeFieldNumber, due->time_since_epoch(), out);
    }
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
