#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>

#include "bench/load/workload.h"

namespace rung::bench {

using Clock = std::chrono::steady_clock;

// Sends a workload over one protocol. It has `in_flight` slots, each with at most one request out,
// and throws at the first reply that is an error or cannot be right.
class Client {
 public:
  virtual ~Client() = default;

  // Reads the whole key. Returns what it holds besides made-up members, if anything.
  virtual std::optional<std::string> FindRealData() = 0;

  virtual void Send(int slot, int operations) = 0;
  // Waits for a reply, checks it, and returns its slot; nothing, if the deadline comes first.
  virtual std::optional<int> Receive(Clock::time_point deadline) = 0;
};

std::unique_ptr<Client> ConnectGrpc(const Options& options);
std::unique_ptr<Client> ConnectLibrary(const Options& options);
std::unique_ptr<Client> ConnectRedis(const Options& options);

}  // namespace rung::bench
