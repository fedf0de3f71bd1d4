#include "service/api/leaderboard/wire_requests.h"

#include "rung/v1/leaderboard.pb.h"
#include "service/api/enums.h"

namespace rung::service {
namespace {

std::optional<ScoreMode> ReadMode(WireReader& in) {
  const auto number = static_cast<int32_t>(in.Integer(v1::AddScoreRequest::kModeFieldNumber));
  if (number == v1::SCORE_MODE_UNSPECIFIED) return std::nullopt;
  const absl::StatusOr<ScoreMode> mode = ToEnum("mode", number, ScoreMode::kIncrement);
  in.Expect(mode.ok());
  return mode.value_or(ScoreMode{});
}

template <typename Fields>
ReadOptions ReadViewAndTimes(WireReader& in) {
  const auto number = static_cast<int32_t>(in.Integer(Fields::kViewFieldNumber));
  ReadOptions options{.with_times = in.Integer(Fields::kWithTimesFieldNumber) != 0};
  if (number == v1::VIEW_UNSPECIFIED) return options;
  const absl::StatusOr<View> view = ToEnum("view", number, View::kRolling);
  in.Expect(view.ok());
  options.view = view.value_or(View{});
  return options;
}

}  // namespace

AddScore ReadScore(WireReader& in, google::protobuf::Arena& arena) {
  using Fields = v1::AddScoreRequest;
  return {.board = in.Text(Fields::kBoardFieldNumber),
          .member = in.Text(Fields::kMemberFieldNumber),
          .score = in.Double(Fields::kScoreFieldNumber),
          .mode = ReadMode(in),
          .tiebreakers = in.Packed(Fields::kTiebreakersFieldNumber, kMaxTiebreakers, arena),
          .metadata = in.Bytes(Fields::kMetadataFieldNumber),
          .season = in.Text(Fields::kSeasonFieldNumber),
          .pool = in.Text(Fields::kPoolFieldNumber),
          .team = in.Text(Fields::kTeamFieldNumber),
          .passed_limit = static_cast<int32_t>(in.Integer(Fields::kPassedLimitFieldNumber))};
}

SharedTopN ReadTop(WireReader& in, google::protobuf::Arena& /*arena*/) {
  using Fields = v1::TopNRequest;
  return {{.board = in.Text(Fields::kBoardFieldNumber),
           .n = static_cast<int32_t>(in.Integer(Fields::kNFieldNumber)),
           .page_token = in.Text(Fields::kPageTokenFieldNumber),
           .start_rank = in.Integer(Fields::kStartRankFieldNumber),
           .season = in.Text(Fields::kSeasonFieldNumber),
           .options = ReadViewAndTimes<Fields>(in)}};
}

RankMember ReadRank(WireReader& in, google::protobuf::Arena& /*arena*/) {
  using Fields = v1::RankRequest;
  return {.board = in.Text(Fields::kBoardFieldNumber),
          .member = in.Text(Fields::kMemberFieldNumber),
          .season = in.Text(Fields::kSeasonFieldNumber),
          .options = ReadViewAndTimes<Fields>(in),
          .as_member = in.Integer(Fields::kAsMemberFieldNumber) != 0};
}

}  // namespace rung::service
