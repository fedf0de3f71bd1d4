#include "cli/board/importer.h"

#include "absl/strings/str_format.h"
#include "cli/files/board_fit.h"
#include "cli/text/progress.h"
#include "rung/v1/key.pb.h"

namespace rung::cli {
namespace {

// Few enough that other callers never wait long, and that the reply fits whatever metadata the
// entries already have.
constexpr size_t kBatchRows = 1000;
constexpr size_t kBatchBytes = 1 << 20;

std::span<const ScoreRow> FirstBatch(std::span<const ScoreRow> rows) {
  size_t count = 0;
  for (size_t bytes = 0; count < std::min(rows.size(), kBatchRows) && bytes < kBatchBytes;
       ++count) {
    bytes += rows[count].member.size() + rows[count].metadata.value_or("").size();
  }
  return rows.first(count);
}

Failure StoppedAt(std::span<const ScoreRow> batch, bool is_first, const Failure& cause) {
  const bool unknown = cause.code() == ExitCode::kUnavailable;
  return Failure(
      absl::StrFormat(
          "%s%ss %d to %d %s: %s",
          is_first ? "" : "the file is partly imported (--from-line skips what is in), and ",
          batch.front().place.unit, batch.front().place.number, batch.back().place.number,
          unknown ? "were imported all or not at all" : "were refused", cause.what()),
      cause.code());
}

}  // namespace

Importer::Importer(const Connection& server, v1::AddScoreRequest target,
                   std::span<const ScoreRow> rows, const v1::Board& new_settings)
    : server_(server), target_(std::move(target)), rows_(rows) {
  v1::KeyServiceDescribeRequest key;
  key.set_key(target_.board());
  const std::string type = server_.Call(key).type();
  is_new_ = type.empty();
  if (is_new_) AdoptTemplateOr(new_settings);
  if (type == "board") {  // A plain sorted set takes scores too, but has no settings.
    v1::GetBoardRequest lookup;
    lookup.set_board(target_.board());
    board_ = server_.Call(lookup).board();
  }
  board_.set_name(target_.board());

  // By its id, so that a season's end cannot split the file between two seasons.
  v1::TopNRequest top;
  top.set_board(target_.board());
  top.set_season(target_.season());
  const v1::Season season = server_.Call(top).season();
  if (!season.id().empty()) target_.set_season(season.id());
  season_is_closed_ = season.state() == v1::SEASON_STATE_CLOSED;
}

void Importer::AdoptTemplateOr(const v1::Board& new_settings) {
  v1::GetTemplateRequest lookup;
  lookup.set_board(target_.board());
  const v1::GetTemplateResponse found = server_.Call(lookup);
  if (found.template_().must_exist()) {
    throw Failure(absl::StrFormat("there is no board %s, and its template says that it must exist; "
                                  "create it first",
                                  target_.board()),
                  ExitCode::kNotFound);
  }
  is_new_ = !found.has_template_();
  board_ = is_new_ ? new_settings : found.template_().board();
}

void Importer::Check() const {
  if (season_is_closed_) {
    throw Failure(
        absl::StrFormat("season %s is closed and takes no more scores", target_.season()));
  }
  CheckRowsFit(rows_, board_, Increments(), [this] { return CurrentScores(); });
}

bool Importer::Increments() const {
  const bool chosen = target_.mode() != v1::SCORE_MODE_UNSPECIFIED;
  return (chosen ? target_.mode() : board_.mode()) == v1::SCORE_MODE_INCREMENT;
}

std::unordered_map<std::string, double> Importer::CurrentScores() const {
  std::unordered_map<std::string, double> scores;
  for (auto rest = rows_; !rest.empty();) {
    v1::RankAmongRequest request;
    request.set_board(target_.board());
    request.set_season(target_.season());
    for (const ScoreRow& row : FirstBatch(rest)) request.add_members(row.member);
    const auto group = server_.AllPages(request);
    for (const v1::Entry& entry : group.entries()) scores[entry.member()] = entry.score();
    rest = rest.subspan(request.members_size());
  }
  return scores;
}

std::optional<v1::Board> Importer::CreateBoard() const {
  const bool needs_settings = board_.order() == v1::ORDER_ASCENDING ||
                              board_.tiebreakers_size() > 0 || board_.teams() ||
                              board_.rank_style() != v1::RANK_STYLE_UNSPECIFIED;
  if (!is_new_ || !needs_settings) return std::nullopt;
  v1::CreateBoardRequest request;
  *request.mutable_board() = board_;
  return server_.Call(request).board();
}

void Importer::Write() const {
  Progress progress("Importing", "rows", std::ssize(rows_));
  for (auto rest = rows_; !rest.empty();) {
    const auto batch = FirstBatch(rest);
    try {
      server_.Call(ToRequest(batch));
    } catch (const Failure& failure) {
      throw StoppedAt(batch, rest.size() == rows_.size(), failure);
    }
    progress.Advance(std::ssize(batch));
    rest = rest.subspan(batch.size());
  }
}

v1::AddScoresRequest Importer::ToRequest(std::span<const ScoreRow> batch) const {
  v1::AddScoresRequest request;
  for (const ScoreRow& row : batch) {
    v1::AddScoreRequest& score = *request.add_scores() = target_;
    score.set_member(row.member);
    score.set_score(row.score);
    score.set_team(row.team);
    score.set_pool(row.pool);
    score.mutable_tiebreakers()->Assign(row.tiebreakers.begin(), row.tiebreakers.end());
    // An empty cell clears the metadata of the score that it replaces. An increment replaces none.
    if (row.metadata && !(row.metadata->empty() && Increments())) score.set_metadata(*row.metadata);
  }
  return request;
}

}  // namespace rung::cli
