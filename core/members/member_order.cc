#include "core/members/member_order.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <numeric>
#include <vector>

#include "core/container/sort_key.h"

// A radix sort from the most significant bits. It orders by one word at a time: the score, then
// each 8 bytes of the member. So a member's bytes, which are a cache miss away, are read once for
// each word that ties, and not once for each comparison.
namespace rung {
namespace {

constexpr size_t kFewMembers = 24;
// Members that share a longer prefix are compared instead, which bounds the recursion.
constexpr size_t kMostPrefixBytes = 64;

struct Worded {
  uint64_t word;
  const ScoredMember* item;
};

// Padded with zeros.
uint64_t WordAt(std::string_view member, size_t offset) {
  uint64_t word = 0;
  for (size_t at = offset; at < offset + 8; ++at) {
    word = word << 8 | (at < member.size() ? static_cast<uint8_t>(member[at]) : 0);
  }
  return word;
}

// `offset` is where the next word starts in the members. `spare` is as long as `items`.
void SortWorded(std::span<Worded> items, std::span<Worded> spare, size_t offset) {
  if (items.size() <= kFewMembers || offset > kMostPrefixBytes) {
    return std::sort(items.begin(), items.end(), [](const Worded& a, const Worded& b) {
      return a.word != b.word ? a.word < b.word : a.item->member < b.item->member;
    });
  }
  uint64_t differing = 0;
  for (const Worded& worded : items) differing |= worded.word ^ items[0].word;
  if (differing == 0) {
    for (Worded& worded : items) worded.word = WordAt(worded.item->member, offset);
    return SortWorded(items, spare, offset + 8);
  }

  const int shift = std::max<int>(std::bit_width(differing), 8) - 8;
  std::array<size_t, 256> ends{};
  for (const Worded& worded : items) ++ends[worded.word >> shift & 0xff];
  std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), size_t{0});
  for (const Worded& worded : items) spare[ends[worded.word >> shift & 0xff]++] = worded;
  std::copy_n(spare.begin(), items.size(), items.begin());
  size_t begin = 0;
  for (const size_t end : ends) {
    if (end - begin > 1) SortWorded(items.subspan(begin, end - begin), spare, offset);
    begin = end;
  }
}

}  // namespace

void SortInListingOrder(std::span<ScoredMember> members) {
  const std::vector<ScoredMember> unsorted(members.begin(), members.end());
  std::vector<Worded> items;
  items.reserve(members.size());
  for (const ScoredMember& item : unsorted) items.push_back({ScoreToWord(item.score), &item});
  std::vector<Worded> spare(items.size());
  SortWorded(items, spare, 0);
  for (size_t i = 0; i < items.size(); ++i) members[i] = *items[i].item;
}

}  // namespace rung
