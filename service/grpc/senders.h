#pragma once

#include <grpcpp/server_context.h>

#include <chrono>

#include "absl/container/flat_hash_map.h"

namespace rung::service {

// The calls that have a message which their client has yet to take. Not thread-safe.
class Senders {
 public:
  void Add(grpc::ServerContext& call) { first_seen_[&call] = {}; }
  void Remove(grpc::ServerContext& call) { first_seen_.erase(&call); }

  // Call now and then. A client may be slow at no one's cost until the server is `short_of_room`.
  void Sweep(bool short_of_room) {
    constexpr std::chrono::seconds kPatience(2);
    const Time now = std::chrono::steady_clock::now();
    for (auto& [call, since] : first_seen_) {
      if (since == Time()) since = now;
      if (short_of_room && now - since >= kPatience) call->TryCancel();
    }
  }

 private:
  using Time = std::chrono::steady_clock::time_point;

  absl::flat_hash_map<grpc::ServerContext*, Time> first_seen_;
};

}  // namespace rung::service
