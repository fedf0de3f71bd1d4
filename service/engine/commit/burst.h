#pragma once

#include <chrono>
#include <memory>

#include "storage/store.h"

namespace rung::service {

// Lets the requests that are ready on one thread share a commit. Otherwise the first would start
// it alone, and a commit costs more than most requests do.
//
// An event loop keeps one for as long as it runs. While GoesOn(), it must not sleep: it looks for
// more work, and calls End when there is none. So a lone write waits for nothing.
class Burst {
 public:
  Burst();
  Burst(const Burst&) = delete;
  Burst& operator=(const Burst&) = delete;
  ~Burst();

  // Has `store` commit what this thread has added: at once, unless the thread keeps a Burst.
  static void Commit(std::shared_ptr<storage::Store> store);

  // Whether writes are waiting for End. Ends a burst that has gone on long enough.
  bool GoesOn();
  void End();

 private:
  std::shared_ptr<storage::Store> waiting_;
  std::chrono::steady_clock::time_point deadline_;
};

}  // namespace rung::service
