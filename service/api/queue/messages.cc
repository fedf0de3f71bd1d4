#include "service/api/queue/messages.h"

#include <algorithm>
#include <utility>

#include "core/queue/limits.h"
#include "service/api/calendar_convert.h"
#include "service/api/convert.h"
#include "service/api/enums.h"

namespace rung::service {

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
    RUNG_ASSIGN_OR_RETURN(command.tokens.emplace_back(), Token::Parse(field, text));
  }
  return command;
}

absl::StatusOr<NackTasks> DecodeNack(const v1::NackRequest& request) {
  RUNG_ASSIGN_OR_RETURN(TokenCommand tokens, DecodeTokens("tokens", request.tokens()));
  RUNG_ASSIGN_OR_RETURN(const auto delay,
                        DurationIf(request.has_delay(), "delay", request.delay()));
  return NackTasks{std::move(tokens), request.error(), delay, request.give_up()};
}

absl::StatusOr<ExtendLeases> DecodeExtend(const v1::ExtendRequest& request) {
  RUNG_ASSIGN_OR_RETURN(TokenCommand tokens, DecodeTokens("tokens", request.tokens()));
  RUNG_ASSIGN_OR_RETURN(const auto lease,
                        DurationIf(request.has_lease(), "lease", request.lease()));
  return ExtendLeases{std::move(tokens), lease};
}

void EncodeTask(Task&& task, v1::Task& out) {
  out.set_queue(std::move(task.queue));
  out.set_id(std::move(task.id));
  if (!task.payload.empty()) out.set_payload(std::move(task.payload));
  SetTimestamp(task.due, *out.mutable_due_time());
  out.set_attempts(task.attempts);
  out.set_state(FromEnum<v1::TaskState>(task.state));
  if (!task.last_error.empty()) out.set_last_error(std::move(task.last_error));
  if (task.replacement_due)
    SetTimestamp(*task.replacement_due, *out.mutable_replacement_due_time());
  if (!task.repeat) return;
  if (const Duration* interval = task.repeat->interval()) {
    SetDuration(*interval, *out.mutable_repeat()->mutable_interval());
  } else {
    ToProto(*task.repeat->calendar(), out.mutable_repeat()->mutable_calendar());
  }
}

void EncodeDeliveries(std::vector<Delivery>&& deliveries, Metrics& metrics,
                      google::protobuf::RepeatedPtrField<v1::Delivery>& out) {
  out.Reserve(static_cast<int>(deliveries.size()));
  for (Delivery& delivery : deliveries) {
    if (delivery.task.attempts == 1) metrics.ObserveLateness(delivery.lateness);
    v1::Delivery& encoded = *out.Add();
    EncodeTask(std::move(delivery.task), *encoded.mutable_task());
    encoded.set_token(std::move(delivery.token));
    SetDuration(delivery.lease, *encoded.mutable_lease());
  }
}

}  // namespace rung::service
