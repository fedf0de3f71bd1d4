#include "core/keyspace/erasures.h"

#include <xxhash.h>

#include <algorithm>
#include <string>

#include "core/base/bytes.h"

namespace rung {
namespace {

ByteWriter ErasureKey(std::string_view member) {
  const XXH128_hash_t hash = XXH3_128bits(member.data(), member.size());
  return ByteWriter().Fixed64(hash.low64).Fixed64(hash.high64);
}

std::vector<Erasure> ErasuresIn(std::string_view row) {
  std::vector<Erasure> erasures;
  for (ByteReader in(row); !in.empty();) {
    erasures.push_back({WallTime(Duration(in.Signed())), in.Bytes(), in.Byte() != 0});
  }
  return erasures;
}

}  // namespace

std::vector<Erasure> Erasures::Of(std::string_view member) const {
  return ErasuresIn(rows_.Find(ErasureKey(member).view()).value_or(""));
}

void Erasures::Add(std::string_view member, const Erasure& erasure) {
  std::vector<Erasure> all = Of(member);
  std::erase_if(all, [&](const Erasure& old) {
    return old.prefix.starts_with(erasure.prefix) && (erasure.include_sets || !old.include_sets) &&
           old.time <= erasure.time;
  });
  all.push_back(erasure);
  ByteWriter row;
  for (const Erasure& each : all) {
    row.Signed(each.time.time_since_epoch().count()).Bytes(each.prefix).Byte(each.include_sets);
  }
  Apply({kErasureTable, ErasureKey(member).view(), row.view()});
  if (rows_.size() > kMostMembers) Apply({kErasureTable, std::string(rows_.OldestKey())});
  ++count_;
}

void Erasures::Apply(const Row& row) {
  journal_.Record({kRootId, row});
  if (!row.value) return rows_.Erase(row.key);
  rows_.Put(row.key, *row.value, SteadyTime::max());
  for (const Erasure& erasure : ErasuresIn(*row.value)) latest_ = std::max(latest_, erasure.time);
}

void Erasures::Dump(Dumper& dump, uint64_t part) const {
  dump.ByScan(part, rows_, [&](std::string_view key, std::string_view value) {
    dump.Put(kErasureTable, key, value);
  });
}

}  // namespace rung
