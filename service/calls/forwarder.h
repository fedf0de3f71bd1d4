// Sends on to another node the calls that this one cannot answer.
//
// A call is sent only on a connection that is up, and sent again only after a refusal that says
// that nothing ran. So it is applied at most once. While there is nowhere to send it, as during a
// handover, its owner holds it and tries again.
#pragma once

#include <grpcpp/client_context.h>
#include <grpcpp/generic/generic_stub.h>

#include <atomic>
#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/status/statusor.h"
#include "service/access/access.h"
#include "service/access/call_context.h"
#include "service/api/method_table.h"
#include "service/calls/departure.h"
#include "service/cluster/cluster_view.h"
#include "service/log/logging.h"

namespace rung::service {

// What a call needs of the node that answers it, by its method and its `rung-read` header.
absl::StatusOr<Authority> NeedsOf(const CallContext& call, const Method& method);

// How much of a forwarded call's `wait` had passed when it was sent here.
Duration WaitedElsewhere(const CallContext& call);

// Each event loop has one. Not thread-safe.
class Forwarder {
  struct Link {
    std::string node;
    std::shared_ptr<const TlsIdentity> tls;
    std::shared_ptr<grpc::Channel> channel;
  };

 public:
  struct Call {
    const CallContext& context;
    const Method& method;
    Authority needs;
    bool open_ended;  // It is a stream, or may wait.
    std::chrono::steady_clock::time_point held_since;
    Duration waited{0};  // So that a wait which moves to another node does not start afresh.
  };

  // One attempt at a call, with its token and its deadline.
  class Hop {
   public:
    Hop(const Hop&) = delete;
    Hop& operator=(const Hop&) = delete;
    ~Hop() { forwarder_.hops_.erase(this); }

    // The status to pass back, given the one that this attempt ended with.
    absl::Status Outcome(const grpc::Status& status) const;

    grpc::ClientContext context;
    grpc::GenericStub stub;
    const std::string path;

   private:
    friend class Forwarder;
    Hop(Forwarder& forwarder, const Call& call, const Link& link);

    Forwarder& forwarder_;
    const std::string node_;
    const Authority needs_;
    const bool open_ended_;
    int sweeps_astray_ = 0;  // In a row, that found `node_` to be the wrong one.
  };

  Forwarder(const ClusterView& cluster, const Access& access,
            const std::atomic<Departure>& departure)
      : cluster_(cluster), access_(access), departure_(departure) {}

  // Fails if there is nowhere to send the call just now.
  absl::StatusOr<std::unique_ptr<Hop>> Open(const Call& call);
  // After Open or the other node has refused a call: how long to hold it before the next attempt.
  // Nothing, if `refusal` is the call's answer.
  std::optional<Duration> RetryDelay(const Call& call, const absl::Status& refusal);

  // Whether the call came straight from a client, which this node has since sent to another.
  bool ClientSentAway(const CallContext& call) const;

  // Call every so often: ends the calls to a node that has lost its authority, and may be frozen.
  void Sweep();
  // Ends the calls that might not end by themselves.
  void EndWaits();

 private:
  bool leaving() const { return departure_ != Departure::kStaying; }
  bool MayForward(const Call& call) const;
  bool MayHold(const Call& call) const;
  std::vector<std::string> NodesFor(Authority needs) const;
  void ChooseNode(Link& link, const std::vector<std::string>& nodes) const;
  void CountFailure(const absl::Status& failure);

  const ClusterView& cluster_;
  const Access& access_;
  const std::atomic<Departure>& departure_;
  absl::flat_hash_set<Hop*> hops_;
  // A connection takes only so many calls at once, and those that wait must not take them all.
  Link brief_link_;
  Link open_ended_link_;
  ThrottledLog log_;
};

}  // namespace rung::service
