#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_map.h"
#include "core/base/time.h"
#include "core/container/string_table.h"
#include "service/engine/request.h"

namespace rung::service {

// Requests that wait for one of their keys to change, in order of arrival. Not thread-safe.
class Waiters {
 public:
  // Numbers requests as they arrive, from 1.
  using Ticket = uint64_t;
  // Those who take stand in one line and those who only look in another, so neither holds up the
  // other.
  enum Line { kTakers, kObservers };

  size_t size() const { return parked_.size(); }

  void Park(Request& request, SteadyTime deadline);
  // Returns whether the request was waiting.
  bool Unpark(Request& request);
  std::vector<Request*> All() const;

  // Notes that a key has changed, if anyone waits on it.
  void Signal(std::string_view key);
  void SignalAll();
  bool signalled() const { return !signalled_.empty(); }
  std::optional<std::string> TakeSignalledKey();
  // The first request in a line after `ticket`, which it moves on; null at the end.
  Request* Next(std::string_view key, Line line, Ticket& ticket) const;
  // There must be someone waiting on the key.
  size_t Length(std::string_view key, Line line) const {
    return by_key_.Find(key)->requests[line].size();
  }

  SteadyTime earliest_deadline() const;
  // The request with that deadline; there must be one.
  Request& Earliest() const { return *by_deadline_.begin()->second; }

 private:
  struct Parked {
    Ticket ticket;
    SteadyTime deadline;
    Line line;
    std::vector<std::string> keys;
  };
  struct Lines {
    absl::btree_map<Ticket, Request*> requests[2];
    bool signalled = false;
  };

  Ticket last_ticket_ = 0;
  absl::flat_hash_map<const Request*, Parked> parked_;
  absl::btree_map<std::pair<SteadyTime, Ticket>, Request*> by_deadline_;
  StringTable<Lines> by_key_;
  std::deque<std::string> signalled_;
};

}  // namespace rung::service
