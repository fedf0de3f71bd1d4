#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "core/container/encoding.h"
#include "core/container/sort_key.h"

namespace rung {

// The packed encoding: items in order, in one allocation of exactly their size. Every operation
// walks it from the start. The methods mean what Ranked's do; with a width of 0 it is a plain set.
//
// An item is a length byte, the member, and for each word of the key a byte that says which of its
// eight bytes lie between the leading and the trailing zeros, followed by those.
class Ziplist {
 public:
  explicit Ziplist(int width) : width_(width) {}

  int width() const { return width_; }
  size_t size() const { return size_; }
  size_t bytes() const { return bytes_; }

  std::optional<SortKey> Find(std::string_view member) const;
  std::optional<Placement> Locate(std::string_view member) const;
  size_t CountBelow(const SortKey& key, std::string_view member) const;
  void Visit(size_t first, size_t count, Direction direction, ItemVisitor visit) const;
  uint64_t Scan(uint64_t cursor, ItemVisitor visit) const;

  // The member must be within ZiplistLimits::kMostValueBytes.
  size_t Put(std::string_view member, const SortKey& key);
  bool Erase(std::string_view member);

 private:
  // An item's place in the list; the end, when there is no such item.
  struct Spot {
    const char* at;
    size_t rank;
  };

  const char* begin() const { return data_.get(); }
  const char* end() const { return begin() + bytes_; }
  const char* Skip(const char* at) const;
  RankedItem Read(const char* at) const;
  Spot SpotOf(std::string_view member) const;
  Spot LowerBound(const SortKey& key, std::string_view member) const;
  void Assign(std::initializer_list<std::string_view> pieces);

  std::unique_ptr<char[]> data_;
  uint32_t bytes_ = 0;
  uint16_t size_ = 0;
  uint8_t width_;
};

}  // namespace rung
