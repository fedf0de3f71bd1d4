#include "core/board/views/teams.h"

#include <algorithm>

namespace rung {

const Columns& Teams::ColumnsFor(Order order) {
  return (order == Order::kAscending ? SortedSetAsBoard() : DefaultBoardSettings()).columns;
}

Teams::Teams(const BoardSettings& settings, const ZiplistLimits& limits)
    : columns_(&ColumnsFor(settings.columns.score)),
      ladder_(*columns_, settings.rank_style, limits) {}

size_t Teams::bytes() const {
  constexpr size_t kBytesPerContribution = 64;  // An estimate, which spares a walk of the teams.
  return sizeof(*this) + members_.bytes() + members_.size() * kBytesPerContribution +
         teams_.bytes() + ladder_.bytes();
}

std::span<const Share> Teams::SharesOf(std::string_view member) const {
  const Member* found = members_.Find(member);
  return found == nullptr ? std::span<const Share>() : found->shares;
}

const Contributions* Teams::ContributionsTo(std::string_view team) const {
  const Team* found = teams_.Find(team);
  return found == nullptr ? nullptr : &found->contributions;
}

void Teams::Prefetch(std::string_view member) const {
  if (!members_.empty()) members_.PrefetchBucket(HashOf(member));
}

void Teams::Set(std::string_view member, std::span<const Share> shares, bool hidden) {
  Member& stored = members_[member];
  const std::span<const Share> before = stored.hidden ? std::span<const Share>() : stored.shares;
  const std::span<const Share> after = hidden ? std::span<const Share>() : shares;

  // An increment leaves every share in its place, so comparing place by place finds what changed.
  const auto same_team = [&](size_t i) {
    return i < std::min(before.size(), after.size()) && before[i].team == after[i].team;
  };
  for (size_t i = 0; i < before.size(); ++i) {
    if (!same_team(i)) Uncount(member, before[i]);
  }
  for (size_t i = 0; i < after.size(); ++i) {
    if (!same_team(i)) {
      Count(member, after[i], 0);
    } else if (before[i] != after[i]) {
      Count(member, after[i], before[i].amount);
    }
  }

  stored.shares.assign(shares.begin(), shares.end());
  stored.hidden = hidden;
  if (shares.empty()) members_.Erase(member);
}

void Teams::Count(std::string_view member, const Share& share, double replaced_amount) {
  Team& team = teams_[share.team];
  team.total.Add(-replaced_amount);
  team.total.Add(share.amount);
  team.contributions.Put(member, KeyOf(share.amount, share.sequence));
  // A new score is the latest, which spares a look at the whole team.
  team.latest_sequence =
      share.sequence >= team.latest_sequence ? share.sequence : team.contributions.LatestSequence();
  Rank(share.team, team);
}

void Teams::Uncount(std::string_view member, const Share& share) {
  Team& team = *teams_.Find(share.team);
  team.total.Add(-share.amount);
  team.contributions.Erase(member);
  if (team.contributions.size() > 0) {
    team.latest_sequence = team.contributions.LatestSequence();
    return Rank(share.team, team);
  }
  ladder_.Erase(share.team);
  teams_.Erase(share.team);
}

void Teams::Rank(std::string_view name, const Team& team) {
  ladder_.Put(name, {KeyOf(team.total.value(), team.latest_sequence)});
}

SortKey Teams::KeyOf(double amount, uint64_t sequence) const {
  SortKey key = columns_->KeyOf({amount});
  key[1] = sequence;
  return key;
}

}  // namespace rung
