#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "absl/status/status.h"
#include "core/keyspace/keyspace.h"
#include "service/engine/budget.h"
#include "service/engine/memory/memory_account.h"
#include "service/engine/request.h"
#include "storage/store.h"

namespace rung::service {

// Runs the operations of one request. Every command passes here, so this is where grants, budgets,
// transactions and the limits on memory and disk are enforced. Not thread-safe.
class Runner {
 public:
  Runner(Keyspace& keyspace, MemoryAccount& memory) : keyspace_(keyspace), memory_(memory) {}

  // Gives each operation its result or its refusal, until a divisible request has used its budget.
  // `store` may be null.
  void Run(Request& request, const storage::Store* store);

 private:
  void RunAlone(Operation& operation, Request& request);
  void Begin(Operation& guard, std::span<Operation* const> rest, Request& request);
  void RunMember(Operation& member, Request& request);
  void RunAdmitted(Operation& operation, size_t reply_room, Request& request);
  void Refuse(Operation& operation, absl::Status status, Request& request);
  void Charge(size_t reply_bytes, Request& request);

  absl::Status Screen(Operation& operation, const Request& request) const;
  absl::Status CheckBudget() const;
  absl::Status CheckRoomForResult(const Operation& operation, size_t bytes, const Request& request);
  absl::Status CheckRunaway();

  Keyspace& keyspace_;
  MemoryAccount& memory_;

  // Of the request that is running.
  Budget left_;
  absl::Status room_to_grow_;
  bool screening_ = false;  // Whether Screen can refuse anything.
  uint64_t allocated_before_ = 0;
  size_t effect_bytes_before_ = 0;
};

}  // namespace rung::service
