#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/container/ranked.h"

namespace rung {

// The members that count for one team, each under a key of two words: its amount and its sequence.
//
// A clan's are an unsorted list, which is cheapest to update and is sorted when it is read. Past
// kMostListed they are indexed, so that nothing costs more than O(log n) in a team of a million.
class Contributions {
 public:
  static constexpr size_t kMostListed = 128;

  size_t size() const { return indexes_ ? indexes_->by_key.size() : list_.size(); }
  // The highest sequence. There must be a member.
  uint64_t LatestSequence() const;
  // Visits the members in order of key, from the first that comes after `after`. Returns how many
  // come before that one.
  size_t VisitAfter(const SortKey& after, ItemVisitor visit) const;

  void Put(std::string_view member, const SortKey& key);
  void Erase(std::string_view member);

 private:
  struct Listed {
    std::string member;
    uint64_t amount;
    uint64_t sequence;
  };
  struct Indexes {
    void Put(std::string_view member, const SortKey& key);

    Ranked by_key{2};
    Ranked by_sequence{1};
  };

  std::vector<Listed>::iterator FindListed(std::string_view member);

  std::vector<Listed> list_;
  std::unique_ptr<Indexes> indexes_;
};

}  // namespace rung
