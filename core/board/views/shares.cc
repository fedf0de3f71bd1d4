#include "core/board/views/shares.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "absl/strings/str_format.h"
#include "core/base/bytes.h"
#include "core/board/settings/decimal_sum.h"

namespace rung {

absl::Status CreditScore(Shares& shares, std::string_view team, double score, bool increment,
                         uint64_t sequence) {
  if (team.empty()) {
    if (!increment) shares.clear();
    return absl::OkStatus();
  }
  const auto old = std::ranges::find(shares, team, &Share::team);
  const bool is_new = old == shares.end();
  const double amount = increment && !is_new ? DecimalSum(old->amount, score) : score;
  if (std::abs(amount) > kExactLimit) {
    return absl::OutOfRangeError(absl::StrFormat(
        "the member would have %.15g for its team; the limit is 2^53, either way from zero",
        amount));
  }
  if (!is_new && old->amount == amount) sequence = old->sequence;

  if (!increment) {
    shares = {{std::string(team), amount, sequence}};
  } else if (!is_new) {
    old->amount = amount;
    old->sequence = sequence;
  } else if (shares.size() < kMaxTeamsPerEntry) {
    shares.push_back({std::string(team), amount, sequence});
  } else {
    return absl::FailedPreconditionError(absl::StrFormat(
        "the member has scored for %d teams this season, which is the limit; name one of those, or "
        "none",
        kMaxTeamsPerEntry));
  }
  return absl::OkStatus();
}

ByteWriter EncodeShares(std::span<const Share> shares) {
  ByteWriter out;
  for (const Share& share : shares) {
    out.Bytes(share.team).Fixed64(std::bit_cast<uint64_t>(share.amount)).Fixed64(share.sequence);
  }
  return out;
}

std::optional<Shares> DecodeShares(std::string_view bytes) {
  Shares shares;
  for (ByteReader in(bytes); !in.empty();) {
    shares.push_back({std::string(in.Bytes()), std::bit_cast<double>(in.Fixed64()), in.Fixed64()});
    if (!in.ok() || !(std::abs(shares.back().amount) <= kExactLimit)) return std::nullopt;
  }
  return shares;
}

}  // namespace rung
