// How members leave the engine: copied into one buffer, a page at a time.
#pragma once

#include <cstdint>
#include <cstring>
#include <iterator>
#include <optional>
#include <string>
#include <string_view>

#include "core/set/score_source.h"

namespace rung {

// Members and their scores, packed, so that a result costs one allocation and not one a member.
class MemberList {
 public:
  class const_iterator {
   public:
    using iterator_category = std::input_iterator_tag;
    using value_type = ScoredMember;
    using difference_type = std::ptrdiff_t;
    using pointer = void;
    using reference = ScoredMember;

    explicit const_iterator(const char* at) : at_(at) {}

    ScoredMember operator*() const {
      Header header;
      std::memcpy(&header, at_, sizeof(header));
      return {{at_ + sizeof(header), header.length}, header.score};
    }
    const_iterator& operator++() {
      at_ += sizeof(Header) + (**this).member.size();
      return *this;
    }
    bool operator==(const const_iterator&) const = default;

   private:
    const char* at_;
  };

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  const_iterator begin() const { return const_iterator(bytes_.data()); }
  const_iterator end() const { return const_iterator(bytes_.data() + bytes_.size()); }
  ScoredMember front() const { return *begin(); }

  // Makes room for this many members of a usual length.
  void Reserve(size_t members) { bytes_.reserve(members * (sizeof(Header) + 16)); }
  void Add(const ScoredMember& item) {
    const Header header{item.score, item.member.size()};
    bytes_.append(reinterpret_cast<const char*>(&header), sizeof(header)).append(item.member);
    ++size_;
  }

 private:
  struct Header {
    double score;
    size_t length;
  };

  std::string bytes_;
  size_t size_ = 0;
};

// How much one reply may hold. By default, anything.
struct MemberBudget {
  // More than a protocol takes to frame a member and its score.
  static constexpr size_t kFramingBytes = 24;

  // Charges for the member if it fits, and returns whether it did.
  bool Take(std::string_view member) {
    if (!Fits(member.size())) return false;
    --members;
    bytes -= member.size() + kFramingBytes;
    return true;
  }
  bool Fits(size_t member_bytes) const {
    return members > 0 && member_bytes + kFramingBytes <= bytes;
  }
  bool operator==(const MemberBudget&) const = default;

  size_t members = SIZE_MAX;
  size_t bytes = SIZE_MAX;  // Enough for the longest member, or paging makes no progress.
};

// Where a page of an ordered listing ended. It names a member and not a rank, so the next page is
// right whatever has been added or removed before it.
struct MemberBookmark {
  double score = 0;
  std::string member;
  size_t passed = 0;  // Members on this page and the ones before.
};

// What a range or a combination selected.
struct MemberPage {
  MemberList members;  // None if they were stored or only counted.
  size_t count = 0;    // Over all pages.
  std::optional<MemberBookmark> next;
};

}  // namespace rung
