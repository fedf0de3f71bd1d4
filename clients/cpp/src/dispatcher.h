#pragma once

#include <cstdint>
#include <mutex>
#include <stop_token>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "clients/cpp/src/admission.h"
#include "clients/cpp/src/batcher.h"
#include "clients/cpp/src/call.h"
#include "clients/cpp/src/loop.h"
#include "clients/cpp/src/route.h"

namespace rung::client_internal {

// What is behind a Client: it accepts calls from any thread, and picks the way that each goes.
class Dispatcher {
 public:
  // A worker's own calls are few, and must not be crowded out by the application's.
  enum class Origin { kApplication, kWorker };

  explicit Dispatcher(ClientOptions options);

  void Start(const Method& method, const google::protobuf::Message& request,
             const CallOptions& options, Completion done, Origin origin = Origin::kApplication);

  // Makes a call that streams its response, and hands each message to `visit` on this thread. A
  // restartable one is a watch: it outlasts its connection, and ends when the client closes.
  // Returns the error of `visit`, or CANCELLED if it is stopped.
  absl::Status Stream(const Method& method, const google::protobuf::Message& request,
                      const CallOptions& options, bool restartable, const std::stop_token& stop,
                      absl::FunctionRef<absl::Status(std::string_view)> visit);

  // Close waits for the ticket before it refuses calls, which the worker's handlers may still make.
  absl::StatusOr<Admission::Ticket> AdmitWorker();
  std::stop_token closing() const { return closing_.get_token(); }
  void Close();

  Loop& loop() { return loop_; }
  Route& leader_route() { return leader_route_; }

 private:
  // All but the call's `done`.
  absl::StatusOr<Call> Accept(const Method& method, const google::protobuf::Message& request,
                              const CallOptions& options, Origin origin);
  Route& RouteFor(const CallOptions& options);

  const ClientOptions options_;
  const absl::Status options_status_ = CheckOptions(options_);
  Admission calls_{options_.max_pending_calls, options_.max_pending_bytes};
  Admission worker_calls_{SIZE_MAX, SIZE_MAX};
  Admission workers_{SIZE_MAX, SIZE_MAX};
  std::stop_source closing_;
  std::once_flag closed_;

  Loop loop_;
  Route leader_route_{loop_, options_, /*replica=*/false};
  Route replica_route_{loop_, options_, /*replica=*/true};
  Batcher leader_batcher_{leader_route_};
  Batcher replica_batcher_{replica_route_};
};

}  // namespace rung::client_internal
