#pragma once

#include <optional>
#include <string_view>

#include "clients/cpp/src/backoff.h"
#include "clients/cpp/src/rpc.h"
#include "rung/v1/queue.pb.h"

namespace rung::client_internal {

// A worker's StreamDue call, opened again whenever it breaks. It only takes deliveries: reports go
// through the client's batches, which outlast a connection.
class Intake final : private Rpc::Listener {
 public:
  class Owner {
   public:
    // Any message shows that the server is there, even one with no delivery.
    virtual void OnDeliveries(v1::StreamDueResponse message) = 0;
    // With OK, after Stop. Otherwise another stream follows, unless the owner calls Stop.
    virtual void OnStreamEnd(const absl::Status& status) = 0;

   protected:
    ~Owner() = default;
  };

  Intake(Route& route, v1::StreamDueRequest opening, Owner& owner)
      : route_(route), opening_(std::move(opening)), owner_(owner) {}

  // How many leases the stream may hold. With none, no stream is opened; one that is open keeps
  // one, which is the least that the server takes.
  void SetCredit(int credit);
  // Asks for no more. Those on their way still arrive, until `has_ended`.
  void Stop();
  // Stops without waiting for the server.
  void Abandon();
  bool has_ended() const { return stopped_ && !rpc_; }

 private:
  void OnOpen() override;
  void OnMessage(std::string_view bytes) override;
  void OnEnd(absl::Status status) override;

  void OpenIfWanted();

  Route& route_;
  v1::StreamDueRequest opening_;
  Owner& owner_;

  std::optional<Rpc> rpc_;
  int credit_ = 0;
  bool stopped_ = false;
  Backoff backoff_;
  Timer retry_{route_.loop()};
};

}  // namespace rung::client_internal
