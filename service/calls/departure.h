#pragma once

#include <chrono>

namespace rung::service {

// How far this node has got with shutting down.
enum class Departure {
  kStaying,
  kLeaving,          // The calls that its engine refuses go to another node.
  kClientsSentAway,  // Its clients have been told to connect elsewhere.
};

// How long a node that sends its clients away waits for the calls that they have sent already.
inline constexpr std::chrono::milliseconds kRoundTrip(100);

}  // namespace rung::service
