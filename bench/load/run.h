#pragma once

#include <csignal>
#include <cstdint>
#include <vector>

#include "bench/load/client.h"

namespace rung::bench {

struct Report {
  // `share` is from 0 to 1.
  double LatencyMicros(double share) const;

  uint64_t operations = 0;
  double seconds = 0;
  std::vector<Clock::duration> latencies;  // Of each request, shortest first.
};

// Sends until the operations are done or `stop` is set. At a fixed rate, a latency counts from when
// the request was due, so a server that stalls is charged for the requests that queue up meanwhile.
Report Run(Client& client, const Options& options, const volatile std::sig_atomic_t& stop);

}  // namespace rung::bench
