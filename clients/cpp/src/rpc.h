#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "clients/cpp/src/route.h"

namespace rung::client_internal {

// One gRPC call of any kind, on the loop's thread. Destroying it cancels the call.
//
// Even a unary request is written only once the call is open. So the owner knows whether it was
// sent, which gRPC's status does not say.
class Rpc {
 public:
  // Any of these may destroy the Rpc, and none is called after that.
  class Listener {
   public:
    virtual void OnOpen() = 0;
    // No other message comes, and neither does the end, until Read is called.
    virtual void OnMessage(std::string_view bytes) = 0;
    virtual void OnEnd(absl::Status status) = 0;

   protected:
    ~Listener() = default;
  };

  struct Options {
    std::optional<Clock::time_point> deadline;  // For the server to see.
    // Otherwise an address that is slow to connect fails the call, if the route has another.
    bool last_chance = false;
    std::string_view traceparent;
  };

  Rpc(Route& route, const std::string& path, Listener& listener, const Options& options);
  Rpc(const Rpc&) = delete;
  Rpc& operator=(const Rpc&) = delete;
  ~Rpc();

  bool is_open() const;
  // Only while it is open. `last` also half-closes the call.
  void Write(std::string_view bytes, bool last);
  void Read();
  // Sends later calls to another address. A transient failure of the call does this by itself.
  void AvoidAddress();

 private:
  struct State;  // Lasts until gRPC has finished every operation.

  std::shared_ptr<State> state_;
};

}  // namespace rung::client_internal
