#pragma once

#include <chrono>
#include <memory>
#include <string_view>

#include "service/api/exchange.h"
#include "service/calls/route.h"

namespace rung::service {

// A unary call, whatever carries it: admits it, and runs it here or forwards it. A subclass calls
// Begin, and later gets one call of Send or SendError, in which it may destroy the call.
class UnaryCall : public Exchange {
 public:
  ~UnaryCall() override;

 protected:
  explicit UnaryCall(const Route& route);

  // The context lasts as long as the call.
  void Begin(const CallContext& context);
  // The client has gone, or its deadline has passed. Ends a wait, so that it takes nothing.
  void Abandon();

  const Route& route() const { return route_; }
  bool may_wait() const { return wait > Duration::zero(); }

 private:
  struct Onward;

  // The request as Protobuf, which lasts until ReleaseRequest. Only an admitted call is read.
  virtual absl::StatusOr<std::string_view> ReadRequest() = 0;
  virtual void ReleaseRequest() = 0;
  virtual void Send(std::string_view reply) = 0;
  virtual void SendError(const absl::Status& error) = 0;

  absl::StatusOr<const Caller*> Admit();
  void Run();
  void Done(absl::Status status) final;
  void OnDone();
  void Reply(const absl::Status& outcome);
  void Fail(const absl::Status& status);

  void Forward();
  void PassBack();
  void NoteRefusal(const absl::Status& refusal);
  void RetryLater(const absl::Status& refusal);
  auto AsForwarded() const;
  Forwarder* forwarder() const { return route_.loop.forwarder().get(); }
  Duration waited() const;

  const Route route_;
  CallLoop::Hold hold_;
  Gate::Pass pass_;
  const CallContext* context_ = nullptr;
  absl::StatusOr<const Caller*> from_ = &kAnonymous;
  std::string_view request_;
  std::chrono::steady_clock::time_point held_since_;
  std::chrono::steady_clock::time_point wait_began_;
  std::unique_ptr<Onward> onward_;
  absl::Status outcome_;
  bool in_engine_ = false;
  bool abandoned_ = false;
};

}  // namespace rung::service
