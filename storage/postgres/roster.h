// Who is in the cluster. It serves status reports only: no decision depends on it.
//
// It has a connection of its own, with the log's deadlines and errors, and never waits for a
// standby. OpenPostgresLog creates its table. Not thread-safe.

#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/time.h"

namespace rung::storage {

namespace postgres {
class Database;
}

struct NodeReport {
  std::string address;
  bool loaded = false;
  uint64_t position = 0;
  Duration lag{};

  bool operator==(const NodeReport&) const = default;
};

class Roster {
 public:
  // Connects at the first call.
  explicit Roster(std::string connection);
  ~Roster();

  // To be called each second. Returns the nodes heard from in the last 5 s by the database's clock,
  // `self` among them, in order of address, and forgets the others.
  absl::StatusOr<std::vector<NodeReport>> CheckIn(const NodeReport& self);

  absl::Status Leave(std::string_view address);

 private:
  absl::Status EnsureDatabase();

  const std::string connection_;
  std::unique_ptr<postgres::Database> database_;
};

}  // namespace rung::storage
