#include "storage/postgres/roster.h"

#include <algorithm>

#include "core/base/status.h"

namespace rung::storage {
namespace {

// SKIP LOCKED, or two nodes that return from an outage could deadlock forgetting each other. A node
// that has missed its turn may be dead, so its lag grows.
constexpr char kCheckIn[] = R"(
  WITH self AS (
    INSERT INTO rung_nodes VALUES ($1, $2, $3, $4, now())
    ON CONFLICT (address) DO UPDATE SET loaded = $2, position = $3, lag_microseconds = $4, seen = now()
    RETURNING *
  ), forgotten AS (
    DELETE FROM rung_nodes WHERE address IN (
      SELECT address FROM rung_nodes WHERE address <> $1 AND seen < now() - interval '5 s'
      FOR UPDATE SKIP LOCKED)
  )
  SELECT * FROM self UNION ALL
  SELECT address, loaded, position,
         lag_microseconds + (1e6 * greatest(extract(epoch FROM now() - seen) - 1.5, 0))::bigint, seen
  FROM rung_nodes WHERE address <> $1 AND seen >= now() - interval '5 s')";

constexpr char kLeave[] = "DELETE FROM rung_nodes WHERE address = $1";

}  // namespace

absl::StatusOr<std::vector<NodeReport>> Roster::CheckIn(const NodeReport& self) {
  RUNG_ASSIGN_OR_RETURN(
      const std::vector<postgres::Row> rows,
      database_.Run(kCheckIn,
                    {self.address, postgres::Boolean(self.loaded), postgres::Bigint(self.position),
                     postgres::Bigint(std::max(self.lag, Duration::zero()).count())}));
  std::vector<NodeReport> nodes;
  nodes.reserve(rows.size());
  for (const postgres::Row& row : rows) {
    nodes.push_back({.address = row.Text(0),
                     .loaded = row.Boolean(1),
                     .position = row.Bigint(2),
                     .lag = Duration(row.Bigint(3))});
  }
  std::ranges::sort(nodes, {}, &NodeReport::address);
  return nodes;
}

absl::Status Roster::Leave(std::string_view address) {
  return database_.Run(kLeave, {address}).status();
}

}  // namespace rung::storage
