// Finds the primary among the hosts of a connection string, within a deadline.
//
// libpq alone would wait without limit for a name server, and for a hung host before the next.
// Not thread-safe.

#pragma once

#include <chrono>
#include <cstddef>
#include <future>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "storage/postgres/connection_string.h"

struct pg_conn;

namespace rung::storage::postgres {

using Deadline = std::chrono::steady_clock::time_point;

struct CloseConnection {
  void operator()(pg_conn* connection) const;
};
using Handle = std::unique_ptr<pg_conn, CloseConnection>;

class Dialer {
 public:
  explicit Dialer(ConnectionString target);

  // Starts with the host after the one that answered last, since that connection has failed: a
  // deposed primary may go on accepting connections and never commit. Unavailable on failure.
  absl::StatusOr<Handle> Dial(Deadline deadline);

 private:
  using Addresses = absl::StatusOr<std::vector<std::string>>;

  struct Attempt {
    size_t host;
    std::string address;
    Handle handle;
    int16_t awaited_events = 0;
  };

  // One attempt for each address of each host, in the order to start them.
  std::vector<Attempt> Plan(Deadline deadline, std::vector<std::string>& failures);
  Handle Start(const Attempt& attempt) const;

  const ConnectionString target_;
  std::vector<std::future<Addresses>> lookups_;  // By host. A slow one serves a later Dial.
  size_t first_host_ = 0;
};

// libpq's message about the last failure, on one line.
std::string LastError(const pg_conn* connection);

}  // namespace rung::storage::postgres
