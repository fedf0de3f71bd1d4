// Who is in the cluster. It serves status reports only: no decision depends on it.
//
// It has a connection of its own, with the log's deadlines and errors, and never waits for a
// standby. OpenPostgresLog creates its table. Not thread-safe.

#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/time.h"
#include "storage/postgres/database.h"

namespace rung::storage {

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
  explicit Roster(postgres::ConnectionString target)
      : database_(std::move(target), postgres::Database::Commits::kUnconfirmed) {}

  // To be called each second. Returns the nodes heard from in the last 5 s by the database's clock,
  // `self` among them, in order of address, and forgets the others.
  absl::StatusOr<std::vector<NodeReport>> CheckIn(const NodeReport& self);

  absl::Status Leave(std::string_view address);

 private:
  postgres::Database database_;
};

}  // namespace rung::storage
