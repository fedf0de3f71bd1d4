#include "core/board/settings/settings.h"

#include <bit>

#include "absl/strings/str_format.h"
#include "core/base/bytes.h"
#include "core/base/limits.h"
#include "core/base/status.h"
#include "core/keyspace/row_fields.h"

namespace rung {
namespace {

// The optional fields of the row.
constexpr uint8_t kLeagueField = 1;
constexpr uint8_t kTeamsField = 2;
constexpr uint8_t kRollingField = 3;

absl::Status ValidateRolling(const SeasonSettings& seasons) {
  if (seasons.rolling < 0 || seasons.rolling > SeasonSettings::kMaxRolling) {
    return absl::InvalidArgumentError(
        absl::StrFormat("seasons.rolling is %d; it must be from 1 to %d", seasons.rolling,
                        SeasonSettings::kMaxRolling));
  }
  if (seasons.rolling - 1 <= seasons.keep) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrFormat(
      "seasons.rolling is %d, but seasons.keep is %d, so the window would lose seasons; keep at "
      "least %d",
      seasons.rolling, seasons.keep, seasons.rolling - 1));
}

absl::Status ValidateLeague(const BoardSettings& settings) {
  if (!settings.seasons) {
    return absl::InvalidArgumentError(
        "a league promotes when a season closes, so it needs seasons; set them too");
  }
  if (settings.seasons->grace != Duration::zero()) {
    return absl::InvalidArgumentError(
        "a league cannot have seasons.grace: the next season's tiers depend on the final scores");
  }
  return settings.league->Validate();
}

absl::Status ValidateSeasons(const SeasonSettings& seasons) {
  if (seasons.keep < 1 || seasons.keep > SeasonSettings::kMaxKeep) {
    return absl::InvalidArgumentError(absl::StrFormat("seasons.keep is %d; it must be from 1 to %d",
                                                      seasons.keep, SeasonSettings::kMaxKeep));
  }
  if (seasons.grace < Duration::zero() || seasons.grace > SeasonSettings::kMaxGrace) {
    return absl::InvalidArgumentError(absl::StrFormat("seasons.grace must be from 0 to %d days",
                                                      SeasonSettings::kMaxGrace.count()));
  }
  return ValidateRolling(seasons);
}

void EncodeSeasons(const SeasonSettings& seasons, ByteWriter& out) {
  out.Varint(seasons.keep).Varint(seasons.grace.count()).Bytes(seasons.close_queue);
  out.Byte(seasons.calendar.has_value());
  if (seasons.calendar) seasons.calendar->Encode(out);
}

absl::StatusOr<SeasonSettings> DecodeSeasons(ByteReader& in) {
  SeasonSettings seasons{.keep = static_cast<int>(in.Varint()),
                         .grace = Duration(in.Varint()),
                         .close_queue = std::string(in.Bytes())};
  if (in.Byte() != 0) {
    RUNG_ASSIGN_OR_RETURN(seasons.calendar, Calendar::Decode(in));
  }
  return seasons;
}

// Returns whether they are well formed.
bool DecodeOptionalSettings(FieldReader fields, BoardSettings& settings) {
  if (const auto league = fields.Take(kLeagueField)) {
    settings.league = LeagueSettings::Decode(*league);
    if (!settings.league || !settings.seasons) return false;
  }
  settings.teams = fields.Take(kTeamsField).has_value();
  if (const auto rolling = fields.Take(kRollingField)) {
    if (!settings.seasons) return false;
    settings.seasons->rolling = static_cast<int>(ByteReader(*rolling).Varint());
  }
  return fields.done();
}

}  // namespace

absl::Status BoardSettings::Validate() const {
  RUNG_RETURN_IF_ERROR(CheckCount("tiebreakers", columns.tiebreakers.size(), kMaxTiebreakers));
  if (!(min_score <= max_score) || min_score == kUnbounded || max_score == -kUnbounded) {
    return absl::InvalidArgumentError(
        absl::StrFormat("no score lies between min_score %g and max_score %g; change one of them",
                        min_score, max_score));
  }
  if (seasons) RUNG_RETURN_IF_ERROR(ValidateSeasons(*seasons));
  return league ? ValidateLeague(*this) : absl::OkStatus();
}

absl::Status BoardSettings::CheckChangeTo(const BoardSettings& next) const {
  if (next.columns != columns) {
    return absl::FailedPreconditionError(
        "order and tiebreakers cannot be changed, since that would reorder entries; create a new "
        "board");
  }
  if (seasons && !next.seasons) {
    return absl::FailedPreconditionError(
        "seasons cannot be taken away; to stop them ending, clear seasons.calendar");
  }
  if ((league && !next.league) || (teams && !next.teams)) {
    return absl::FailedPreconditionError(
        "league and teams cannot be taken away, since entries belong to them; create a new board");
  }
  if (league && next.league->tiers.size() < league->tiers.size()) {
    return absl::FailedPreconditionError(absl::StrFormat(
        "league.tiers cannot shrink, since members may be in any of the %d; list them all",
        league->tiers.size()));
  }
  return absl::OkStatus();
}

std::string BoardSettings::Encode() const {
  ByteWriter out;
  out.Byte(static_cast<uint8_t>(columns.score)).Byte(columns.tiebreakers.size());
  for (const Order order : columns.tiebreakers) out.Byte(static_cast<uint8_t>(order));
  out.Byte(static_cast<uint8_t>(mode)).Byte(static_cast<uint8_t>(rank_style));
  out.Fixed64(std::bit_cast<uint64_t>(min_score)).Fixed64(std::bit_cast<uint64_t>(max_score));
  out.Byte(seasons.has_value());
  if (seasons) EncodeSeasons(*seasons, out);
  FieldWriter fields;
  if (league) fields.Add(kLeagueField, league->Encode());
  if (teams) fields.Add(kTeamsField, "");
  if (rolling() != 0) fields.Add(kRollingField, ByteWriter().Varint(rolling()).view());
  return out.Raw(fields.view()).str();
}

absl::StatusOr<BoardSettings> BoardSettings::Decode(std::string_view bytes) {
  ByteReader in(bytes);
  BoardSettings settings;
  settings.columns.score = static_cast<Order>(in.Byte());
  settings.columns.tiebreakers.resize(in.Byte());
  for (Order& order : settings.columns.tiebreakers) order = static_cast<Order>(in.Byte());
  settings.mode = static_cast<ScoreMode>(in.Byte());
  settings.rank_style = static_cast<RankStyle>(in.Byte());
  settings.min_score = std::bit_cast<double>(in.Fixed64());
  settings.max_score = std::bit_cast<double>(in.Fixed64());
  if (in.Byte() != 0) {
    RUNG_ASSIGN_OR_RETURN(settings.seasons, DecodeSeasons(in));
  }
  if (!in.ok() || settings.columns.tiebreakers.size() > kMaxTiebreakers ||
      !DecodeOptionalSettings(FieldReader(in.Rest()), settings)) {
    return absl::DataLossError("they are malformed");
  }
  return settings;
}

const BoardSettings& DefaultBoardSettings() {
  static const BoardSettings settings;
  return settings;
}

const BoardSettings& SortedSetAsBoard() {
  static const BoardSettings settings{.columns = {.score = Order::kAscending}};
  return settings;
}

}  // namespace rung
