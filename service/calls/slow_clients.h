#pragma once

#include <chrono>
#include <vector>

#include "absl/container/flat_hash_map.h"

namespace rung::service {

// A call or a connection that holds memory until its client has taken a message, or sent one.
class SlowClient {
 public:
  virtual ~SlowClient() = default;
  virtual void Drop() = 0;
};

// Not thread-safe.
class SlowClients {
 public:
  void Add(SlowClient& client) { first_seen_[&client] = {}; }
  void Remove(SlowClient& client) { first_seen_.erase(&client); }

  // Call now and then. A client may be slow at no one's cost until the server is `short_of_room`.
  void Sweep(bool short_of_room) {
    constexpr std::chrono::seconds kPatience(2);
    const Time now = std::chrono::steady_clock::now();
    std::vector<SlowClient*> overdue;  // Dropping one may remove it.
    for (auto& [client, since] : first_seen_) {
      if (since == Time()) since = now;
      if (short_of_room && now - since >= kPatience) overdue.push_back(client);
    }
    for (SlowClient* client : overdue) client->Drop();
  }

 private:
  using Time = std::chrono::steady_clock::time_point;

  absl::flat_hash_map<SlowClient*, Time> first_seen_;
};

}  // namespace rung::service
