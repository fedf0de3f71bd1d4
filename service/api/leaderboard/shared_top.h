// One reading of a board's top, and one encoding of it, for all who watch that board.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "core/board/scores/read_commands.h"
#include "service/engine/memory/client_memory.h"

namespace rung::service {

// A top as a WatchTopNResponse. It counts as client memory once, however many streams are sending
// it. Thread-safe.
class SharedTop {
 public:
  SharedTop(Version version, EntryPage page, ClientMemory& memory);

  Version version() const { return version_; }
  // The message with the best `n` entries. The first call encodes it, so hold no lock.
  std::string_view MessageOf(size_t n);
  // A hash of that message without the total, a change in which is no reason to send.
  uint64_t FingerprintOf(size_t n);

 private:
  struct Prefix {
    size_t bytes;
    uint64_t fingerprint;
  };

  const Prefix& PrefixOf(size_t n);
  void Encode();

  const Version version_;
  EntryPage page_;
  ClientMemory::Share memory_;
  std::once_flag encoded_;
  // The total, the season and then the entries, so that a shorter top is a prefix of a longer one.
  std::string message_;
  std::vector<Prefix> prefixes_;  // With no entry, with one, and so on.
};

// Finds the tops that some watcher still holds. Use it only under the engine's lock.
class SharedTops {
 public:
  // `wanted.n` must be a valid page size. Gives null while client memory has no room for the top.
  absl::StatusOr<std::shared_ptr<SharedTop>> Get(TopN wanted, Keyspace& keyspace,
                                                 ClientMemory& memory);

 private:
  // Board, season, length, view, and whether it has times.
  using Key = std::tuple<std::string, std::string, int64_t, View, bool>;

  absl::flat_hash_map<Key, std::weak_ptr<SharedTop>> tops_;
  size_t sweep_at_size_ = 0;
};

}  // namespace rung::service
