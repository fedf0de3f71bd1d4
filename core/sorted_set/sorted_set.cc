#include "core/sorted_set/sorted_set.h"

#include <algorithm>
#include <cmath>

#include "core/base/bytes.h"
#include "core/container/prefetch.h"
#include "core/keyspace/keyspace.h"

namespace rung {

absl::StatusOr<double> SortedSet::ScoreAfter(const ScoreWrite& write, std::optional<double> old) {
  const double score = write.increment ? old.value_or(0) + write.value : write.value;
  if (std::isnan(score)) return absl::OutOfRangeError("resulting score is not a number (NaN)");
  return score;
}

Ranked::Probe SortedSet::ProbeFor(const Hint& hint) const {
  return {&members_, hint.member,
          hint.score ? std::optional(ScoreToWord(*hint.score)) : std::nullopt};
}

void SortedSet::LogScore(std::string_view member, double score) {
  LogPut(kScores, member, ByteWriter().Fixed64(ScoreToWord(score)).view());
}

size_t SortedSet::Put(std::string_view member, double score) {
  LogScore(member, score);
  return members_.Put(member, KeyOf(score), keyspace().ziplist_limits());
}

void SortedSet::Load(std::span<const ScoredMember> members) {
  size_t at = 0;
  const auto next = [&] {
    PrefetchLine(members[std::min(at + 2 * kPrefetchWindow, members.size() - 1)].member.data());
    const auto& [member, score] = members[at++];
    LogScore(member, score);
    return RankedItem{KeyOf(score), member};
  };
  Touch();
  members_.Load(members.size(), next, keyspace().ziplist_limits());
}

bool SortedSet::Erase(std::string_view member) {
  if (!members_.Find(member)) return false;
  LogErase(kScores, member);
  return members_.Erase(member);
}

Ranked::Probe SortedSet::ProbeForRow(const Row& row) const {
  Ranked::Probe probe{&members_, row.key};
  if (row.value) probe.new_word = ByteReader(*row.value).Fixed64();
  return probe;
}

absl::Status SortedSet::Apply(const Row& row) {
  if (const std::optional<size_t> size = row.table == kSize ? ReadSize(row) : std::nullopt) {
    Touch();
    members_.Reserve(*size, keyspace().ziplist_limits());
    return absl::OkStatus();
  }
  if (row.table != kScores || (row.value && row.value->size() != 8)) return Malformed(row);
  if (row.value) {
    Put(row.key, WordToScore(ByteReader(*row.value).Fixed64()));
  } else {
    Erase(row.key);
  }
  return absl::OkStatus();
}

void SortedSet::Dump(Dumper& dump) const {
  dump.Once(0, [&] { dump.PutSize(kSize, "", members_); });
  dump.InOrder(1, members_, [&](const RankedItem& item) {
    dump.Put(kScores, item.member, ByteWriter().Fixed64(item.key[0]).view());
  });
}

}  // namespace rung
