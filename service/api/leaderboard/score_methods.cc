// Submitting one score. AddScores is in queue/completion_methods.cc, since it can finish a task.
#include "core/board/scores/score_commands.h"
#include "service/api/leaderboard/messages.h"
#include "service/api/leaderboard/methods.h"
#include "service/api/leaderboard/wire_requests.h"

namespace rung::service {

absl::StatusOr<AddScore> DecodeScore(const v1::AddScoreRequest& request) {
  AddScore add = ToScore(request);
  add.pool = request.pool();
  add.passed_limit = request.passed_limit();
  if (request.mode() != v1::SCORE_MODE_UNSPECIFIED) {
    RUNG_ASSIGN_OR_RETURN(add.mode, ToEnum("mode", request.mode(), ScoreMode::kIncrement));
  }
  return add;
}

void AddScoreMethods(MethodTable& methods) {
  methods.AddUnary<v1::AddScoreRequest, v1::AddScoreResponse>(
      DecodeScore, WriteScore<v1::AddScoreResponse>, ReadScore);
}

}  // namespace rung::service
