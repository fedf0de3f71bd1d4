#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "absl/status/status.h"

namespace rung {

struct Tier {
  static constexpr size_t kMaxNameBytes = 128;

  auto reply_fields() const { return std::tie(name, promote, demote); }
  bool operator==(const Tier&) const = default;

  std::string name;
  // How many members of a full cohort go up, and down.
  int promote = 0;
  int demote = 0;
};

struct LeagueSettings {
  static constexpr int kDefaultCohortSize = 30;
  static constexpr int kMaxCohortSize = 200;
  static constexpr size_t kMaxTiers = 100;
  static constexpr size_t kMaxPoolBytes = 128;
  // A cohort's standings must fit a task's payload, even if JSON spells out every byte.
  static constexpr size_t kMaxMemberBytes = 512;

  // Fails with InvalidArgument, naming the setting.
  absl::Status Validate() const;
  int top_tier() const { return static_cast<int>(tiers.size()); }

  std::string Encode() const;
  static std::optional<LeagueSettings> Decode(std::string_view bytes);

  auto reply_fields() const {
    return std::tie(cohort_size, tiers, min_promotion_score, max_idle_drop);
  }
  bool operator==(const LeagueSettings&) const = default;

  int cohort_size = kDefaultCohortSize;
  std::vector<Tier> tiers;                    // From the lowest, which is tier 1.
  std::optional<double> min_promotion_score;  // The worst score that is promoted.
  int max_idle_drop = 0;
};

}  // namespace rung
