#include "service/engine/authority.h"

#include "core/base/reason.h"

namespace rung::service {

absl::Status NotLeader() {
  return ErrorFor(Reason::kNotLeader,
                  "the cluster has no leader just now, or cannot reach its database; try again");
}

absl::Status ReadOnly() {
  return ErrorFor(Reason::kReadOnly, "You can't write against a read only replica.");
}

}  // namespace rung::service
