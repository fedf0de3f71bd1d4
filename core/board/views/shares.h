// What one entry has earned, team by team.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "core/base/bytes.h"

namespace rung {

inline constexpr size_t kMaxTeamNameBytes = 256;
inline constexpr size_t kMaxTeamsPerEntry = 256;

struct Share {
  bool operator==(const Share&) const = default;

  std::string team;
  double amount = 0;
  uint64_t sequence = 0;  // Of its last change.
};

// Each for another team.
using Shares = absl::InlinedVector<Share, 1>;

// Credits a score to `team`, or to none if that is empty. An increment adds to that team's share.
// Any other score takes the place of all the shares. A share that changes is given `sequence`.
// Fails, with nothing changed, if the share would be too large or one too many.
absl::Status CreditScore(Shares& shares, std::string_view team, double score, bool increment,
                         uint64_t sequence);

ByteWriter EncodeShares(std::span<const Share> shares);
std::optional<Shares> DecodeShares(std::string_view bytes);

}  // namespace rung
