#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "core/base/time.h"
#include "core/container/fifo_table.h"
#include "core/keyspace/dump.h"
#include "core/keyspace/effects.h"

namespace rung {

// What an erasure covered.
struct Erasure {
  WallTime time;
  std::string_view prefix;
  bool include_sets = false;
};

// Which members have been erased, so that no restore brings one back. It keeps a hash of each name,
// and not the name. Not thread-safe.
class Erasures {
 public:
  static constexpr size_t kMostMembers = 1'000'000;  // The earliest are forgotten first.

  explicit Erasures(Journal& journal) : journal_(journal) {}

  // No erasure is later.
  WallTime latest() const { return latest_; }
  // The views are good until the next change.
  std::vector<Erasure> Of(std::string_view member) const;
  void Add(std::string_view member, const Erasure& erasure);

  // Rises whenever the log comes to hold bytes that storage must get rid of.
  uint64_t count() const { return count_; }
  void CountAgain() { ++count_; }

  // Forgets them all, without logging that. Returns what is left to free.
  FifoTable Clear() { return std::exchange(rows_, {}); }
  void Apply(const Row& row);
  void Dump(Dumper& dump, uint64_t part) const;

 private:
  Journal& journal_;
  FifoTable rows_;
  WallTime latest_ = WallTime::min();
  uint64_t count_ = 0;
};

// Takes the place of a remembered reply that named an erased member. No message is encoded so.
inline constexpr std::string_view kWithheldReply{"\0", 1};

}  // namespace rung
