#include "core/board/settings/league_settings.h"

#include <bit>
#include <cmath>
#include <cstdint>

#include "absl/strings/str_format.h"
#include "core/base/bytes.h"
#include "core/base/limits.h"
#include "core/base/status.h"

namespace rung {
namespace {

absl::Status ValidateTier(const Tier& tier, size_t index, int cohort_size) {
  RUNG_RETURN_IF_ERROR(CheckBytes("league.tiers.name", tier.name.size(), Tier::kMaxNameBytes));
  if (tier.promote >= 0 && tier.demote >= 0 && tier.promote <= cohort_size - tier.demote) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(absl::StrFormat(
      "league.tiers[%d] has promote %d and demote %d; neither may be negative, and together they "
      "must fit the cohort_size of %d",
      index, tier.promote, tier.demote, cohort_size));
}

}  // namespace

absl::Status LeagueSettings::Validate() const {
  if (cohort_size < 2 || cohort_size > kMaxCohortSize) {
    return absl::InvalidArgumentError(absl::StrFormat(
        "league.cohort_size is %d; it must be from 2 to %d", cohort_size, kMaxCohortSize));
  }
  if (tiers.empty()) {
    return absl::InvalidArgumentError("league.tiers is empty; list at least one, lowest first");
  }
  RUNG_RETURN_IF_ERROR(CheckCount("league.tiers", tiers.size(), kMaxTiers));
  for (size_t i = 0; i < tiers.size(); ++i) {
    RUNG_RETURN_IF_ERROR(ValidateTier(tiers[i], i, cohort_size));
  }
  if (min_promotion_score && !std::isfinite(*min_promotion_score)) {
    return absl::InvalidArgumentError("league.min_promotion_score must be a finite number");
  }
  if (max_idle_drop >= 0) return absl::OkStatus();
  return absl::InvalidArgumentError("league.max_idle_drop is negative; give 0 or more tiers");
}

std::string LeagueSettings::Encode() const {
  ByteWriter out;
  out.Varint(cohort_size).Varint(max_idle_drop).Byte(min_promotion_score.has_value());
  if (min_promotion_score) out.Fixed64(std::bit_cast<uint64_t>(*min_promotion_score));
  for (const Tier& tier : tiers) out.Bytes(tier.name).Varint(tier.promote).Varint(tier.demote);
  return out.str();
}

std::optional<LeagueSettings> LeagueSettings::Decode(std::string_view bytes) {
  ByteReader in(bytes);
  const auto number = [&] { return static_cast<int>(in.Varint()); };
  LeagueSettings league;
  league.cohort_size = number();
  league.max_idle_drop = number();
  if (in.Byte() != 0) league.min_promotion_score = std::bit_cast<double>(in.Fixed64());
  while (!in.empty()) league.tiers.push_back({std::string(in.Bytes()), number(), number()});
  return in.ok() && league.Validate().ok() ? std::optional(league) : std::nullopt;
}

}  // namespace rung
