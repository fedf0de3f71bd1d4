#include "core/sorted_set/sorted_set.h"

#include "core/base/bytes.h"
#include "core/keyspace/keyspace.h"

namespace rung {

std::optional<double> SortedSet::Score(std::string_view member) const {
  const std::optional<SortKey> key = members_.Find(member);
  return key ? std::optional(ScoreOf(*key)) : std::nullopt;
}

size_t SortedSet::Put(std::string_view member, double score) {
  LogPut(kScores, member, ByteWriter().Fixed64(ScoreToWord(score)).view());
  return members_.Put(member, KeyOf(score), keyspace().ziplist_limits());
}

bool SortedSet::Erase(std::string_view member) {
  if (!members_.Find(member)) return false;
  LogErase(kScores, member);
  return members_.Erase(member);
}

absl::Status SortedSet::Apply(const Row& row) {
  if (row.table != kScores || (row.value && row.value->size() != 8)) return Malformed(row);
  if (row.value) {
    Put(row.key, WordToScore(ByteReader(*row.value).Fixed64()));
  } else {
    Erase(row.key);
  }
  return absl::OkStatus();
}

void SortedSet::Dump(Dumper& dump) const {
  dump.InOrder(0, members_, [&](const RankedItem& item) {
    dump.Put(kScores, item.member, ByteWriter().Fixed64(item.key[0]).view());
  });
}

}  // namespace rung
