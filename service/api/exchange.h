#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "service/api/method_table.h"
#include "service/engine/request.h"

namespace rung::service {

// Fails with InvalidArgument if the bytes are too many, or no such message.
absl::Status ParseRequest(std::string_view bytes, Message& request);
// Empty if the request has none.
std::string_view RequestIdOf(const Method& method, const Message& request);

// One request on its way from bytes to the engine and back to bytes. A subclass supplies Done, and
// calls TakeReply once that has come.
class Exchange : public Request, private Repeatable {
 public:
  explicit Exchange(const Method& method);

  // If `from` is an error, that is the outcome, and the bytes are not looked at.
  void Start(const absl::StatusOr<const Caller*>& from, std::string_view bytes, Engine& engine);
  // `status` is the one given to Done. Records the request in the method's metrics, and frees it.
  absl::StatusOr<std::string> TakeReply(const absl::Status& status);
  // Call before TakeReply if the request has run, but its caller is known to have gone.
  void GiveBack() {
    if (method_.give_back && !operations.empty()) method_.give_back(*operations.front());
  }

 protected:
  // How much of the request's `wait` has passed before Start, as on another node.
  Duration already_waited_{0};
  // The call's header of that name, for the tasks that it schedules. Set it before Start.
  std::string_view traceparent_;

 private:
  bool Read(std::string_view bytes);
  absl::Status Decode(std::string_view bytes);
  absl::Status DecodeWait(const Message& request);
  void Encode();

  Id id() const override;
  std::optional<std::string_view> FirstReply() override;
  void Repeat(std::string_view first_reply) override { reply_ = std::string(first_reply); }

  const Method& method_;
  std::chrono::steady_clock::time_point start_;
  // Holds all that a small call allocates.
  alignas(8) char first_block_[2048];
  Arena arena_;
  ClientMemory::Share request_memory_;
  Plan* plan_ = nullptr;
  std::string_view request_id_;
  uint64_t fingerprint_ = 0;
  std::optional<absl::StatusOr<std::string>> reply_;
};

}  // namespace rung::service
