#include "core/board/scores/settings.h"

#include <bit>

#include "absl/strings/str_format.h"
#include "core/base/bytes.h"
#include "core/base/limits.h"
#include "core/base/status.h"

namespace rung {
namespace {

absl::Status ValidateSeasons(const SeasonSettings& seasons) {
  if (seasons.keep < 1 || seasons.keep > SeasonSettings::kMaxKeep) {
    return absl::InvalidArgumentError(absl::StrFormat("seasons.keep is %d; it must be from 1 to %d",
                                                      seasons.keep, SeasonSettings::kMaxKeep));
  }
  if (seasons.grace < Duration::zero() || seasons.grace > SeasonSettings::kMaxGrace) {
    return absl::InvalidArgumentError(absl::StrFormat("seasons.grace must be from 0 to %d days",
                                                      SeasonSettings::kMaxGrace.count()));
  }
  return absl::OkStatus();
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

}  // namespace

absl::Status BoardSettings::Validate() const {
  RUNG_RETURN_IF_ERROR(CheckCount("tiebreakers", columns.tiebreakers.size(), kMaxTiebreakers));
  if (!(min_score <= max_score) || min_score == kUnbounded || max_score == -kUnbounded) {
    return absl::InvalidArgumentError(
        absl::StrFormat("no score lies between min_score %g and max_score %g; change one of them",
                        min_score, max_score));
  }
  return seasons ? ValidateSeasons(*seasons) : absl::OkStatus();
}

std::string BoardSettings::Encode() const {
  ByteWriter out;
  out.Byte(static_cast<uint8_t>(columns.score)).Byte(columns.tiebreakers.size());
  for (const Order order : columns.tiebreakers) out.Byte(static_cast<uint8_t>(order));
  out.Byte(static_cast<uint8_t>(mode)).Byte(static_cast<uint8_t>(rank_style));
  out.Fixed64(std::bit_cast<uint64_t>(min_score)).Fixed64(std::bit_cast<uint64_t>(max_score));
  out.Byte(seasons.has_value());
  if (seasons) EncodeSeasons(*seasons, out);
  return out.str();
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
  if (!in.done() || settings.columns.tiebreakers.size() > kMaxTiebreakers) {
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
