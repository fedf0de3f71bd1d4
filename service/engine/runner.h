#pragma once

#include <vector>

#include "absl/status/status.h"
#include "core/keyspace/keyspace.h"
#include "service/engine/memory/memory_account.h"
#include "service/engine/request.h"
#include "storage/store.h"

namespace rung::service {

// Runs the operations of one request. Every command passes here, so this is where grants, budgets
// and the limits on memory and disk are enforced. Not thread-safe.
class Runner {
 public:
  Runner(Keyspace& keyspace, MemoryAccount& memory) : keyspace_(keyspace), memory_(memory) {}

  // Gives each operation its result, or its refusal. Returns the size of the reply. `store` may be
  // null.
  size_t Run(Request& request, const storage::Store* store);

 private:
  size_t Screen(const Request& request, const absl::Status& room_to_grow);
  size_t RunOperation(Operation& operation, const Request& request, size_t reply_bytes);
  absl::Status CheckRunaway();

  Keyspace& keyspace_;
  MemoryAccount& memory_;

  // Of the request that is running.
  std::vector<Operation*> admitted_;
  uint64_t allocated_before_ = 0;
  uint64_t work_before_ = 0;
  size_t effect_bytes_before_ = 0;
};

}  // namespace rung::service
