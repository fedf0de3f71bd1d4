// How much of its disk a log keeps free.
//
// Only a finished checkpoint gives room back, and it is written whole before the last one goes. So
// growth is refused while a checkpoint still fits, with a margin for deletions and acks.

#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>

#include "core/base/time.h"
#include "storage/checkpoint_policy.h"

namespace rung::storage {

struct DiskPolicy {
  // More than the largest commit of slices, and the effects that come with it.
  uint64_t reserve_bytes = 16 << 20;
  // How often an idle log looks at its disk.
  Duration recheck_interval = std::chrono::seconds(1);
  // Between measurements of the data, for each 16 MiB of it.
  Duration measurement_pause = std::chrono::milliseconds(250);

  uint64_t BytesToGrow(const LogSizes& log) const {
    return log.data_bytes() + log.data_bytes() / 4 + 2 * reserve_bytes;
  }
  // More than the alert RungDiskLow asks for, so that history never raises it.
  uint64_t BytesToKeepHistory(const LogSizes& log) const {
    return 2 * log.data_bytes() + 18 * reserve_bytes;
  }
  // With this much free, a longer tail does not bring the disk near that.
  uint64_t BytesToBeRoomy(const LogSizes& log) const { return 2 * BytesToKeepHistory(log); }
  // The eighth is for the effects that arrive meanwhile, with room to spare.
  uint64_t BytesToBeginCheckpoint(const LogSizes& log) const {
    return log.data_bytes() + log.data_bytes() / 8 + reserve_bytes;
  }
  uint64_t BytesToContinueCheckpoint() const { return reserve_bytes - reserve_bytes / 4; }

  Duration PauseAfterMeasuring(uint64_t data_bytes) const {
    return measurement_pause * (1 + static_cast<int64_t>(data_bytes >> 24));
  }

  // Whether an early checkpoint may free enough to be worth writing, on a disk that is short.
  bool WorthReclaiming(const LogSizes& log) const {
    return std::max(log.tail_bytes, log.garbage_bytes) > (log.data_bytes() + reserve_bytes) / 16;
  }
};

}  // namespace rung::storage
