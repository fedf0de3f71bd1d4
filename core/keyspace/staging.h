#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "core/base/time.h"

namespace rung {

// How far the restore of one key has got. Its value is *staged*: logged and checkpointed like any
// other, but with no name, no timers of its own and no place in the census, so no command sees it.
//
// None of this is logged. A server that restarts or takes over drops every staged value.
struct Staging {
  // A staged value that gets no row for this long is dropped.
  static constexpr Duration kPatience = std::chrono::minutes(1);

  std::string key;
  std::string destination;
  WallTime moment;  // That the rows are from.
  std::optional<WallTime> expiry;
  absl::flat_hash_set<uint64_t> left_out;     // Hashes of erased members.
  std::vector<std::string> erased_meanwhile;  // They may have rows here already.
};

}  // namespace rung
