// gRPC's public way to send a GOAWAY is Server::Shutdown. But from that moment it ends each call
// that arrives with CANCELLED, which no client retries, although clients send calls until the
// GOAWAY reaches them (https://github.com/grpc/grpc/issues/41785). The library exports the step
// that is needed without installing its header, so it is declared here. If a later gRPC drops it,
// rungd fails to link.
#include "service/grpc/goaway.h"

#include <grpcpp/alarm.h>

#include "absl/synchronization/notification.h"

namespace grpc_core {

// The class that a grpc_server* points to.
class Server {
 public:
  void SendGoaways();
};

}  // namespace grpc_core

namespace rung::service {

void SendGoaways(grpc::Server& server) {
  // gRPC's internals need the thread to have an execution context, as an alarm's callback has.
  absl::Notification sent;
  grpc::Alarm alarm;
  alarm.Set(gpr_now(GPR_CLOCK_MONOTONIC), [&](bool /*rang*/) {
    reinterpret_cast<grpc_core::Server*>(server.c_server())->SendGoaways();
    sent.Notify();
  });
  sent.WaitForNotification();
}

}  // namespace rung::service
