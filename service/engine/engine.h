#pragma once

#include <mutex>

#include "absl/functional/function_ref.h"
#include "core/keyspace/keyspace.h"
#include "service/engine/clock.h"
#include "service/engine/dispatcher.h"
#include "service/engine/reaper.h"
#include "service/engine/request.h"

namespace rung::service {

// The one way to the data. A request runs on the thread that submits it, under one lock, and is
// completed outside that lock. Thread-safe.
class Engine {
 public:
  Engine(const Keyspace::Options& options, Clock& clock) : clock_(clock), keyspace_(options) {}

  void Submit(Request& request);
  // If the request is still waiting, it is done with Cancelled. Otherwise this has no effect.
  void Cancel(Request& request);
  // Ends every wait with Unavailable, and refuses requests from now on.
  void Drain();

  // Does a slice of what is due, and sets the clock's alarm again.
  void Tick();

  // A brief look at the keyspace for monitoring. It may show writes that are not committed yet.
  void Inspect(absl::FunctionRef<void(Keyspace&)> look);
  // How many requests are waiting on a key.
  size_t waiting();

 private:
  // Runs `work` under the lock, and then completes the requests that it finished.
  template <typename Work>
  void Locked(Work work);

  Clock& clock_;
  Reaper reaper_;

  std::mutex mutex_;  // Guards the rest.
  Keyspace keyspace_;
  Dispatcher dispatcher_{keyspace_};
  Deadlines alarm_;
};

}  // namespace rung::service
