// The messages that several queue methods share, to and from their core types.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/queue/tasks/lease_commands.h"
#include "core/queue/tasks/task_commands.h"
#include "rung/v1/queue.pb.h"
#include "service/api/wire/wire_time.h"
#include "service/api/wire/wire_writer.h"
#include "service/metrics/metrics.h"

namespace rung::service {

// Nothing, if the field is not `present`.
absl::StatusOr<std::optional<Duration>> DurationIf(bool present, std::string_view field,
                                                   const google::protobuf::Duration& span);

template <typename Request>
TaskFilter FilterOf(const Request& request) {
  return {request.id_prefix(), request.group(), request.contains()};
}

absl::StatusOr<ScheduleTask> DecodeSchedule(const v1::ScheduleRequest& request);
absl::StatusOr<TokenCommand> DecodeTokens(
    std::string_view field, const google::protobuf::RepeatedPtrField<std::string>& tokens);
absl::StatusOr<NackTasks> DecodeNack(const v1::NackRequest& request);
absl::StatusOr<ExtendLeases> DecodeExtend(const v1::ExtendRequest& request);

void WriteTask(int field, const Task& task, WireWriter& out);
// Also records how late they are.
void WriteDeliveries(int field, const std::vector<Delivery>& deliveries, Metrics& metrics,
                     WireWriter& out);

}  // namespace rung::service
