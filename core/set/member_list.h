// How members leave the engine: copied into one buffer, a page at a time.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <iterator>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>

#include "core/keys/result_memory.h"
#include "core/keyspace/command.h"
#include "core/set/score_source.h"

namespace rung {

// More than a protocol takes to frame a member and its score.
inline constexpr size_t kMemberFramingBytes = 24;
// The `page_size` of a listing that is wanted whole.
inline constexpr size_t kUnpaged = SIZE_MAX;

// About what a member takes in a stored result, with its row on the way to the log.
inline size_t BytesToStore(std::string_view member) { return 80 + 3 * member.size(); }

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
  size_t reply_size() const {
    return bytes_.size() + size_ * (kMemberFramingBytes - sizeof(Header));
  }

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

// The room left in a reply, from a command's `page_size` and `reply_budget`.
class MemberBudget {
 public:
  MemberBudget(size_t members, size_t bytes) : members_(members), bytes_(bytes) {}

  size_t used_bytes() const { return used_bytes_; }
  // The first member fits whatever its length, so that paging always makes progress.
  bool Fits(size_t member_bytes) const {
    return members_ > 0 &&
           (used_bytes_ == 0 || used_bytes_ + member_bytes + kMemberFramingBytes <= bytes_);
  }
  // Charges for the member if it fits, and returns whether it did.
  bool Take(std::string_view member) {
    if (!Fits(member.size())) return false;
    --members_;
    used_bytes_ += member.size() + kMemberFramingBytes;
    return true;
  }

 private:
  size_t members_;
  const size_t bytes_;
  size_t used_bytes_ = 0;
};

// Builds a reply's members, within its budget and the memory that is free.
class MemberCollector {
 public:
  // Takes up to `count` members, and makes room for that many.
  MemberCollector(const Keyspace& keyspace, size_t count, size_t reply_budget)
      : left_(count, reply_budget), memory_(keyspace) {
    const size_t least_bytes = std::min(count * kMemberFramingBytes, reply_budget);
    if (memory_.Allows(least_bytes)) members_.Reserve(least_bytes / kMemberFramingBytes);
  }

  // Returns false, and adds nothing, if the member does not fit.
  bool Add(const ScoredMember& item) {
    if (!left_.Take(item.member) || !memory_.Allows(left_.used_bytes())) return false;
    members_.Add(item);
    return true;
  }
  size_t used_bytes() const { return left_.used_bytes(); }
  // Fails if it was memory that ran out. Call it once.
  absl::StatusOr<MemberList> Finish() {
    RUNG_RETURN_IF_ERROR(memory_.status());
    return std::move(members_);
  }

 private:
  MemberBudget left_;
  ReplyMemory memory_;
  MemberList members_;
};

// What a range or a combination selected.
struct MemberPage {
  auto reply_fields() const { return std::tie(members, count, next_page_token); }

  MemberList members;           // None if they were stored or only counted.
  size_t count = 0;             // Over all pages.
  std::string next_page_token;  // Empty on the last page.
};

}  // namespace rung
