#pragma once

#include <vector>

#include "absl/status/status.h"
#include "core/keyspace/keyspace.h"
#include "service/engine/limits.h"
#include "service/engine/memory/memory_gauge.h"
#include "service/engine/request.h"

namespace rung::service {

// Runs the operations of one request. Every command passes here, so this is where grants and the
// limits on memory are enforced. Not thread-safe.
class Runner : private MemoryLimit {
 public:
  Runner(Keyspace& keyspace, const Limits& limits, const Heap* heap);

  ClientMemory& client_memory() { return client_memory_; }
  bool MemoryFull() { return memory_.Full(keyspace_.now().steady); }

  // Gives each operation its result, or its refusal. Returns the size of the reply.
  size_t Run(Request& request);

 private:
  bool Reached() override { return MemoryFull(); }
  absl::Status CheckRoomFor(size_t bytes) override { return memory_.CheckRoomFor(bytes); }

  size_t Screen(const Request& request, bool memory_full);
  size_t RunOperation(Operation& operation, const Request& request, size_t reply_bytes);
  absl::Status CheckRunaway();

  Keyspace& keyspace_;
  const size_t memory_limit_;
  MemoryGauge memory_;
  ClientMemory client_memory_;

  // Of the request that is running.
  std::vector<Operation*> admitted_;
  uint64_t allocated_before_ = 0;
  size_t effect_bytes_before_ = 0;
};

}  // namespace rung::service
