#pragma once

#include <optional>

#include "absl/status/status.h"
#include "core/keyspace/keyspace.h"
#include "service/engine/memory/memory_account.h"
#include "service/engine/request.h"
#include "storage/store.h"

namespace rung::service {

// The policy on request ids and batch numbers: which requests are repeats, and which replies are
// remembered. Each method passes over a request that has neither. Not thread-safe.
class RequestIds {
 public:
  RequestIds(Keyspace& keyspace, MemoryAccount& memory) : keyspace_(keyspace), memory_(memory) {}

  // If the id has been seen, gives the request its first reply and returns its final status.
  std::optional<absl::Status> AnswerRepeat(Request& request) const;
  // Refuses a request whose reply there would be no room to remember.
  absl::Status CheckRoom(const Request& request);
  // Call once the request has its results. `store` may be null.
  void Remember(Request& request, const storage::Store* store);

 private:
  Keyspace& keyspace_;
  MemoryAccount& memory_;
};

}  // namespace rung::service
