#include "core/board/league/standings.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>

#include "absl/container/inlined_vector.h"
#include "absl/strings/str_cat.h"
#include "core/base/json.h"
#include "core/board/ladder/numbering.h"
#include "core/board/settings/decimal_sum.h"

namespace rung {
namespace {

void PrefetchSeats(const Cohort& cohort, const Ladder& entries) {
  absl::InlinedVector<Ranked::Probe, LeagueSettings::kDefaultCohortSize> probes;
  for (const std::string& member : cohort.seats) probes.push_back({&entries.visible(), member});
  Ranked::Prefetch(probes);
}

// A cohort that is not full moves its share of the members: rounded up for promotion, and down for
// demotion.
void AssignZones(std::vector<CohortPlace>& standings, int tier, const BoardSettings& settings) {
  const LeagueSettings& league = *settings.league;
  const Tier& rules = league.tiers[tier - 1];
  const size_t size = standings.size();
  const size_t full = league.cohort_size;
  const size_t up = tier == league.top_tier() ? 0 : (rules.promote * size + full - 1) / full;
  const size_t down = tier == 1 ? 0 : rules.demote * size / full;
  const uint64_t worst_promoted = league.min_promotion_score
                                      ? settings.columns.KeyOf({*league.min_promotion_score})[0]
                                      : UINT64_MAX;
  for (size_t i = 0; i < size; ++i) {
    if (i < up && standings[i].key[0] <= worst_promoted) standings[i].zone = Zone::kPromote;
    if (i >= size - down) standings[i].zone = Zone::kDemote;
  }
}

// A whole score has no exponent, so that JSON readers take it for an integer.
std::string JsonNumber(double number) {
  if (std::trunc(number) == number && std::abs(number) <= kExactLimit) {
    return absl::StrCat(static_cast<int64_t>(number));
  }
  std::array<char, 32> text;
  return {text.data(), std::to_chars(text.begin(), text.end(), number).ptr};
}

constexpr char kPayloadStart[] = R"({"board": )";
constexpr char kCohortField[] = R"(, "cohort": )";
constexpr char kStandingsField[] = R"(, "standings": [)";

// Quotes within a name are escaped, so this text occurs nowhere else in a payload.
std::string PlaceStart(std::string_view member) {
  return absl::StrCat(R"({"member": )", JsonString(member), R"(, "score": )");
}

}  // namespace

std::vector<CohortPlace> StandingsOf(const Cohort& cohort, const Ladder& entries,
                                     const BoardSettings& settings, std::string_view also_shown) {
  PrefetchSeats(cohort, entries);
  std::vector<CohortPlace> standings;
  standings.reserve(cohort.seats.size());
  const std::string& zones = cohort.info.zones;
  for (uint32_t seat = 0; seat < cohort.seats.size(); ++seat) {
    const std::string& member = cohort.seats[seat];
    const std::optional<Ladder::Stored> entry = entries.Get(member);
    if (!entry || (entry->hidden && member != also_shown)) continue;
    const Zone zone = seat < zones.size() ? static_cast<Zone>(zones[seat]) : Zone::kStay;
    standings.push_back({member, entry->key, seat, 0, zone});
  }
  std::ranges::sort(standings, {}, &CohortPlace::key);

  Numbering numbering(settings.columns, settings.rank_style);
  for (size_t i = 0; i < standings.size(); ++i) {
    standings[i].rank = numbering.Next(standings[i].key, i);
  }
  if (cohort.info.state == CohortState::kPlaying) {
    AssignZones(standings, cohort.info.tier, settings);
  }
  return standings;
}

Zone ZoneOfSeat(const std::vector<CohortPlace>& standings, uint32_t seat) {
  const auto place = std::ranges::find(standings, seat, &CohortPlace::seat);
  return place == standings.end() ? Zone::kStay : place->zone;
}

std::string StandingsPayload(std::string_view board, std::string_view season, uint32_t cohort,
                             int tier, const std::vector<CohortPlace>& standings,
                             const Columns& columns) {
  std::string json =
      absl::StrCat(kPayloadStart, JsonString(board), R"(, "season": )", JsonString(season),
                   kCohortField, cohort, R"(, "tier": )", tier, kStandingsField);
  for (const CohortPlace& place : standings) {
    absl::StrAppend(&json, &place == standings.data() ? "" : ", ", PlaceStart(place.member),
                    JsonNumber(columns.ScoreOf(place.key)), R"(, "rank": )", place.rank,
                    R"(, "next_tier": )", TierAfter(tier, place.zone), "}");
  }
  return json + "]}";
}

std::vector<std::string> MembersInStandings(std::string_view payload) {
  if (!payload.starts_with(kPayloadStart)) return {};
  const auto json = nlohmann::json::parse(payload, nullptr, /*allow_exceptions=*/false);
  if (!json.contains("standings")) return {};
  std::vector<std::string> members;
  for (const nlohmann::json& place : json["standings"]) {
    if (place.contains("member") && place["member"].is_string()) members.push_back(place["member"]);
  }
  return members;
}

StandingsEditor::StandingsEditor(std::string_view member, std::string_view prefix)
    : payload_start_(absl::StrCat(kPayloadStart, JsonString(prefix))),
      place_start_(PlaceStart(member)) {
  payload_start_.pop_back();  // The closing quote.
}

std::optional<std::string> StandingsEditor::WithoutMember(std::string_view payload) const {
  if (!payload.starts_with(payload_start_)) return std::nullopt;
  const size_t start = payload.find(place_start_);
  if (start == payload.npos) return std::nullopt;
  const size_t end = payload.find('}', start + place_start_.size());
  if (end == payload.npos) return std::nullopt;

  constexpr std::string_view kSeparator = ", ";
  std::string_view before = payload.substr(0, start);
  // A game's own task may well name a board, a member and a score.
  if (before.find(kStandingsField, before.find(kCohortField)) == before.npos) return std::nullopt;
  std::string_view after = payload.substr(end + 1);
  if (after.starts_with(kSeparator)) {
    after.remove_prefix(kSeparator.size());
  } else if (before.ends_with(kSeparator)) {
    before.remove_suffix(kSeparator.size());
  }
  return std::string(before).append(after);
}

}  // namespace rung
