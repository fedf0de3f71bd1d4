#include <optional>
#include <utility>

#include "core/queue/control/queue_commands.h"
#include "service/api/convert.h"
#include "service/api/enums.h"
#include "service/api/queue/messages.h"
#include "service/api/queue/methods.h"

namespace rung::service {
namespace {

absl::StatusOr<UpdateQueue> DecodeUpdateQueue(const v1::UpdateQueueRequest& request) {
  const v1::QueueSettings& in = request.settings();
  QueueSettingsChange change;
  RUNG_ASSIGN_OR_RETURN(change.lease, DurationIf(in.has_lease(), "lease", in.lease()));
  RUNG_ASSIGN_OR_RETURN(change.min_backoff,
                        DurationIf(in.has_min_backoff(), "min_backoff", in.min_backoff()));
  RUNG_ASSIGN_OR_RETURN(change.max_backoff,
                        DurationIf(in.has_max_backoff(), "max_backoff", in.max_backoff()));
  RUNG_ASSIGN_OR_RETURN(change.dedupe_window,
                        DurationIf(in.has_dedupe_window(), "dedupe_window", in.dedupe_window()));
  if (in.has_max_attempts()) change.max_attempts = in.max_attempts();
  if (in.has_jitter()) change.jitter = in.jitter();
  if (in.has_rate_limit()) change.rate_limit = in.rate_limit();
  if (in.has_rate_burst()) change.rate_burst = in.rate_burst();
  if (in.has_max_in_flight()) change.max_in_flight = in.max_in_flight();
  if (in.has_group_max_in_flight()) change.group_max_in_flight = in.group_max_in_flight();
  if (in.has_ordered()) change.ordered = in.ordered();
  if (in.has_drop_expired()) change.drop_expired = in.drop_expired();
  return UpdateQueue{request.queue(), change};
}

void EncodeQueueSettings(const QueueSettings& settings, v1::QueueSettings& out) {
  SetDuration(settings.lease, *out.mutable_lease());
  out.set_max_attempts(settings.max_attempts);
  SetDuration(settings.min_backoff, *out.mutable_min_backoff());
  SetDuration(settings.max_backoff, *out.mutable_max_backoff());
  out.set_jitter(settings.jitter);
  out.set_rate_limit(settings.rate_limit);
  out.set_rate_burst(settings.rate_burst);
  out.set_max_in_flight(settings.max_in_flight);
  SetDuration(settings.dedupe_window, *out.mutable_dedupe_window());
  out.set_group_max_in_flight(settings.group_max_in_flight);
  out.set_ordered(settings.ordered);
  out.set_drop_expired(settings.drop_expired);
}

void EncodeQueue(const QueueSummary& queue, v1::Queue& out) {
  out.set_name(queue.name);
  EncodeQueueSettings(queue.settings, *out.mutable_settings());
  out.set_paused(queue.paused);
  out.set_pending(queue.pending);
  out.set_due(queue.due);
  out.set_leased(queue.leased);
  out.set_dead(queue.dead);
  out.set_done(queue.done);
  SetDuration(queue.oldest_due_age, *out.mutable_oldest_due_age());
  for (const PriorityBacklog& backlog : queue.priorities) {
    v1::PriorityBacklog& part = *out.add_priorities();
    part.set_priority(backlog.priority);
    part.set_pending(backlog.pending);
    part.set_due(backlog.due);
    SetDuration(backlog.oldest_due_age, *part.mutable_oldest_due_age());
  }
  out.set_groups(queue.groups);
}

ListQueues DecodeListQueues(const v1::ListQueuesRequest& request) {
  return {request.prefix(), request.page_size(), request.page_token()};
}

void EncodeListQueues(ListQueues::Result&& page, v1::ListQueuesResponse& response) {
  for (const QueueSummary& queue : page.queues) EncodeQueue(queue, *response.add_queues());
  response.set_next_page_token(std::move(page.next_page_token));
}

absl::StatusOr<PurgeTasks> DecodePurge(const v1::PurgeRequest& request) {
  if (request.state() == v1::TASK_STATE_UNSPECIFIED) {
    return absl::InvalidArgumentError("state is not set; say which tasks to remove");
  }
  RUNG_ASSIGN_OR_RETURN(const TaskState state, ToEnum("state", request.state(), TaskState::kDone));
  return PurgeTasks{request.queue(), state, FilterOf(request)};
}

RedriveTasks DecodeRedrive(const v1::RedriveRequest& request) {
  return {request.queue(), {request.ids().begin(), request.ids().end()}, FilterOf(request)};
}

}  // namespace

void AddQueueControlMethods(MethodTable& methods) {
  const auto encode_queue = [](const QueueSummary& queue, auto& response) {
    EncodeQueue(queue, *response.mutable_queue());
  };
  methods.AddUnary<v1::GetQueueRequest, v1::GetQueueResponse>(
      [](const v1::GetQueueRequest& request) { return GetQueue{request.queue()}; }, encode_queue);
  methods.AddUnary<v1::ListQueuesRequest, v1::ListQueuesResponse>(DecodeListQueues,
                                                                  EncodeListQueues);
  methods.AddUnary<v1::UpdateQueueRequest, v1::UpdateQueueResponse>(DecodeUpdateQueue,
                                                                    encode_queue);
  methods.AddUnary<v1::PauseQueueRequest, v1::PauseQueueResponse>(
      [](const v1::PauseQueueRequest& request) {
        return PauseQueue{request.queue(), true};
      },
      encode_queue);
  methods.AddUnary<v1::ResumeQueueRequest, v1::ResumeQueueResponse>(
      [](const v1::ResumeQueueRequest& request) {
        return PauseQueue{request.queue(), false};
      },
      encode_queue);

  const auto encode_count = [](const auto& handled, auto& response) {
    response.set_count(handled.count);
  };
  methods.AddUnary<v1::PurgeRequest, v1::PurgeResponse>(DecodePurge, encode_count);
  methods.AddUnary<v1::RedriveRequest, v1::RedriveResponse>(DecodeRedrive, encode_count);
  methods.AddUnary<v1::CancelTasksRequest, v1::CancelTasksResponse>(
      [](const v1::CancelTasksRequest& request) {
        return CancelTasks{request.queue(), FilterOf(request)};
      },
      encode_count);
}

}  // namespace rung::service
