// Complete, and AddScores, which is the same command with no follow-ups and an optional token.
#include <string_view>

#include "absl/strings/str_format.h"
#include "core/completion/complete_task.h"
#include "core/queue/policy/limits.h"
#include "service/api/enums.h"
#include "service/api/leaderboard/messages.h"
#include "service/api/queue/messages.h"
#include "service/api/queue/methods.h"

namespace rung::service {
namespace {

template <typename Requests, typename Decode, typename Commands>
absl::Status DecodeEach(std::string_view field, const Requests& requests, size_t limit,
                        Decode decode, Commands& commands) {
  RUNG_RETURN_IF_ERROR(CheckCount(field, requests.size(), limit));
  commands.reserve(requests.size());
  for (const auto& request : requests) {
    if (!request.request_id().empty()) {
      return absl::InvalidArgumentError(
          absl::StrFormat("request_id belongs on the call, not on one of its %s", field));
    }
    RUNG_ASSIGN_OR_RETURN(commands.emplace_back(), decode(request));
  }
  return absl::OkStatus();
}

absl::StatusOr<CompleteTask> DecodeAddScores(const v1::AddScoresRequest& request) {
  CompleteTask command;
  RUNG_RETURN_IF_ERROR(DecodeEach("scores", request.scores(), kMaxBatchOperations, DecodeScore,
                                  command.scores.scores));
  if (!request.ack().empty()) {
    RUNG_ASSIGN_OR_RETURN(command.token, LeaseToken::Parse("ack", request.ack()));
  }
  return command;
}

absl::StatusOr<CompleteTask> DecodeComplete(const v1::CompleteRequest& request) {
  CompleteTask command;
  RUNG_ASSIGN_OR_RETURN(command.token, LeaseToken::Parse("token", request.token()));
  RUNG_RETURN_IF_ERROR(DecodeEach("scores", request.scores(), kMaxBatchOperations, DecodeScore,
                                  command.scores.scores));
  RUNG_RETURN_IF_ERROR(
      DecodeEach("tasks", request.tasks(), kMaxFollowUps, DecodeSchedule, command.tasks));
  return command;
}

void WriteScores(int field, const AddScores::Result& scores, WireWriter& out) {
  for (const AddScore::Result& score : scores) out.Nested(field, [&] { WriteScore(score, out); });
}

void WriteCompletion(const CompleteTask::Result& result, WireWriter& out) {
  WriteScores(v1::CompleteResponse::kScoresFieldNumber, result.scores, out);
  for (const CompleteTask::FollowUp& task : result.tasks) {
    out.Nested(v1::CompleteResponse::kTasksFieldNumber, [&] {
      out.Bytes(v1::FollowUp::kIdFieldNumber, task.id);
      WriteTime(v1::FollowUp::kDueTimeFieldNumber, task.due, out);
      out.Integer(v1::FollowUp::kOutcomeFieldNumber, FromEnum<v1::ScheduleOutcome>(task.outcome));
    });
  }
}

}  // namespace

void AddCompletionMethods(MethodTable& methods) {
  methods.AddUnary<v1::CompleteRequest, v1::CompleteResponse>(DecodeComplete, WriteCompletion);
  methods.AddUnary<v1::AddScoresRequest, v1::AddScoresResponse>(
      DecodeAddScores, [](const CompleteTask::Result& result, WireWriter& out) {
        WriteScores(v1::AddScoresResponse::kResultsFieldNumber, result.scores, out);
      });
}

}  // namespace rung::service
