// Submitting scores.
#include "core/board/scores/score_commands.h"
#include "service/api/leaderboard/messages.h"
#include "service/api/leaderboard/methods.h"
#include "service/api/leaderboard/wire_requests.h"

namespace rung::service {
namespace {

absl::StatusOr<AddScore> DecodeScore(const v1::AddScoreRequest& request) {
  AddScore add = ToScore(request);
  add.pool = request.pool();
  add.passed_limit = request.passed_limit();
  if (request.mode() != v1::SCORE_MODE_UNSPECIFIED) {
    RUNG_ASSIGN_OR_RETURN(add.mode, ToEnum("mode", request.mode(), ScoreMode::kIncrement));
  }
  return add;
}

absl::StatusOr<AddScores> DecodeScores(const v1::AddScoresRequest& request) {
  RUNG_RETURN_IF_ERROR(CheckCount("scores", request.scores_size(), kMaxBatchOperations));
  AddScores add;
  add.scores.reserve(request.scores_size());
  for (const v1::AddScoreRequest& score : request.scores()) {
    if (!score.request_id().empty()) {
      return absl::InvalidArgumentError(
          "request_id belongs on AddScores, not on one of its scores");
    }
    RUNG_ASSIGN_OR_RETURN(add.scores.emplace_back(), DecodeScore(score));
  }
  if (!request.ack().empty()) {
    RUNG_ASSIGN_OR_RETURN(add.ack, LeaseToken::Parse("ack", request.ack()));
  }
  return add;
}

}  // namespace

void AddScoreMethods(MethodTable& methods) {
  methods.AddUnary<v1::AddScoreRequest, v1::AddScoreResponse>(
      DecodeScore, WriteScore<v1::AddScoreResponse>, ReadScore);
  methods.AddUnary<v1::AddScoresRequest, v1::AddScoresResponse>(
      DecodeScores, [](const AddScores::Result& results, WireWriter& out) {
        for (const AddScore::Result& result : results) {
          out.Nested(v1::AddScoresResponse::kResultsFieldNumber,
                     [&] { WriteScore<v1::AddScoreResponse>(result, out); });
        }
      });
}

}  // namespace rung::service
