#include "core/container/ziplist.h"

#include <bit>
#include <tuple>

#include "absl/container/inlined_vector.h"
#include "core/base/bytes.h"

namespace rung {
namespace {

std::string_view MemberAt(const char* at) { return {at + 1, static_cast<uint8_t>(*at)}; }

void PackWord(uint64_t word, ByteWriter& out) {
  const int skipped = word == 0 ? 0 : std::countr_zero(word) / 8;
  word >>= 8 * skipped;
  out.Byte(skipped << 4 | (std::bit_width(word) + 7) / 8);
  for (; word != 0; word >>= 8) out.Byte(word);
}

int PackedWordBytes(const char* at) { return 1 + (*at & 0xf); }

uint64_t UnpackWord(const char* at) {
  uint64_t word = 0;
  for (int i = *at & 0xf; i > 0; --i) word = word << 8 | static_cast<uint8_t>(at[i]);
  return word << 8 * (*at >> 4);
}

}  // namespace

std::optional<SortKey> Ziplist::Find(std::string_view member) const {
  const Spot spot = SpotOf(member);
  if (spot.at == end()) return std::nullopt;
  return Read(spot.at).key;
}

std::optional<Placement> Ziplist::Locate(std::string_view member) const {
  const Spot spot = SpotOf(member);
  if (spot.at == end()) return std::nullopt;
  return Placement{Read(spot.at).key, spot.rank};
}

size_t Ziplist::CountBelow(const SortKey& key, std::string_view member) const {
  return LowerBound(key, member).rank;
}

void Ziplist::Visit(size_t first, size_t count, Direction direction, ItemVisitor visit) const {
  const char* at = begin();
  for (size_t i = 0; i < first; ++i) at = Skip(at);
  if (direction == Direction::kForward) {
    for (; count > 0 && visit(Read(at)); --count) at = Skip(at);
    return;
  }
  absl::InlinedVector<const char*, 128> items;
  for (; items.size() < count; at = Skip(at)) items.push_back(at);
  while (!items.empty() && visit(Read(items.back()))) items.pop_back();
}

uint64_t Ziplist::Scan(uint64_t /*cursor*/, ItemVisitor visit) const {
  for (const char* at = begin(); at != end(); at = Skip(at)) visit(Read(at));
  return 0;
}

size_t Ziplist::Put(std::string_view member, const SortKey& key) {
  ByteWriter item;
  item.Byte(member.size()).Raw(member);
  for (int word = 0; word < width_; ++word) PackWord(key[word], item);

  const char* old = SpotOf(member).at;
  const Spot spot = LowerBound(key, member);
  if (old == end()) {
    Assign({{begin(), spot.at}, item.view(), {spot.at, end()}});
    ++size_;
  } else if (old < spot.at) {
    Assign({{begin(), old}, {Skip(old), spot.at}, item.view(), {spot.at, end()}});
    return spot.rank - 1;
  } else {
    Assign({{begin(), spot.at}, item.view(), {spot.at, old}, {Skip(old), end()}});
  }
  return spot.rank;
}

bool Ziplist::Erase(std::string_view member) {
  const char* at = SpotOf(member).at;
  if (at == end()) return false;
  Assign({{begin(), at}, {Skip(at), end()}});
  --size_;
  return true;
}

const char* Ziplist::Skip(const char* at) const {
  at = MemberAt(at).end();
  for (int word = 0; word < width_; ++word) at += PackedWordBytes(at);
  return at;
}

RankedItem Ziplist::Read(const char* at) const {
  RankedItem item{.member = MemberAt(at)};
  at = item.member.end();
  for (int word = 0; word < width_; ++word, at += PackedWordBytes(at)) {
    item.key[word] = UnpackWord(at);
  }
  return item;
}

Ziplist::Spot Ziplist::SpotOf(std::string_view member) const {
  Spot spot{begin(), 0};
  for (; spot.at != end() && MemberAt(spot.at) != member; ++spot.rank) spot.at = Skip(spot.at);
  return spot;
}

Ziplist::Spot Ziplist::LowerBound(const SortKey& key, std::string_view member) const {
  Spot spot{begin(), 0};
  for (; spot.at != end(); ++spot.rank, spot.at = Skip(spot.at)) {
    const RankedItem item = Read(spot.at);
    if (std::tie(item.key, item.member) >= std::tie(key, member)) break;
  }
  return spot;
}

void Ziplist::Assign(std::initializer_list<std::string_view> pieces) {
  bytes_ = 0;
  for (const std::string_view piece : pieces) bytes_ += piece.size();
  auto data = bytes_ == 0 ? nullptr : std::make_unique_for_overwrite<char[]>(bytes_);
  char* out = data.get();
  for (const std::string_view piece : pieces) out += piece.copy(out, piece.size());
  data_ = std::move(data);
}

}  // namespace rung
