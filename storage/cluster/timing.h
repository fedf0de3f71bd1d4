// How servers that share a log take turns at writing it, without talking to each other.
//
// Each append gives the leader a lease, counted from before the append began. A follower takes over
// only after it has seen the log stand still for longer than that, and only if the log has still
// not moved. So two servers never hold a lease at once, unless their clocks run at very different
// speeds. Writes do not depend on the lease at all: the log itself fences them.

#pragma once

#include <chrono>
#include <functional>

#include "core/base/time.h"

namespace rung::storage {

inline constexpr Duration kHeartbeatInterval = std::chrono::milliseconds(250);
inline constexpr Duration kLease = std::chrono::seconds(2);
inline constexpr Duration kTakeoverSilence = std::chrono::seconds(3);
// While the log is in an older format, the servers of that format get this long to take over first.
// They would exit at the first record that this one writes.
inline constexpr Duration kOlderFormatHeadStart = std::chrono::milliseconds(500);

using SteadyClock = std::function<SteadyTime()>;

}  // namespace rung::storage
