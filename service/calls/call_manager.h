#pragma once

#include <atomic>
#include <vector>

#include "service/access/access.h"
#include "service/access/gate.h"
#include "service/api/stream.h"
#include "service/calls/call_loop.h"
#include "service/calls/departure.h"

namespace rung::service {

class ClusterView;

// What the calls of the gRPC and HTTP ports share: their limits, and the events that end them.
// Attach, Detach, Sweep and EndStreams are for the main thread, and the rest is thread-safe.
class CallManager {
 public:
  // In a `cluster`, the calls that this node cannot answer are forwarded.
  CallManager(Engine& engine, const Access& access, const ClusterView* cluster);

  // The engine runs one request at a time, so more threads help only with parsing and the network.
  static unsigned LoopsPerPort();

  Engine& engine() const { return engine_; }
  const Access& access() const { return access_; }
  const ClusterView* cluster() const { return cluster_; }
  Gate& GateOf(const Method& method) { return method.open ? streams_ : calls_; }
  // Fails with Unauthenticated.
  absl::Status CheckToken(const CallContext& call) const { return calls_.Identify(call).status(); }
  bool has_streams() const { return !streams_.empty(); }
  bool busy() const { return !calls_.empty() || has_streams(); }

  // Call before the loop takes its first call, and before it is destroyed.
  void Attach(CallLoop& loop);
  void Detach(CallLoop& loop) { std::erase(loops_, &loop); }

  // Call every so often: ends the streams of revoked callers, and calls that hold scarce room.
  void Sweep(bool tokens_changed);
  void SetDeparture(Departure departure) { departure_ = departure; }
  // Ends with Unavailable the calls that might not end by themselves. Each stream is first given to
  // `before_end`, on its own thread.
  void EndStreams(void (*before_end)(Stream&));

 private:
  Engine& engine_;
  const Access& access_;
  const ClusterView* const cluster_;
  std::atomic<Departure> departure_ = Departure::kStaying;
  Gate calls_;
  Gate streams_;
  std::vector<CallLoop*> loops_;
};

}  // namespace rung::service
