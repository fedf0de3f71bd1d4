#include "service/api/admin/checkpoint_stream.h"

#include <chrono>
#include <string>
#include <variant>

namespace rung::service {
namespace {

constexpr Duration kCheckpointPollInterval = std::chrono::milliseconds(20);

// Shows that the caller may ask for a checkpoint. The log thread does the work.
struct AllowCheckpoint {
  static constexpr bool kWholeServer = true;
  using Result = std::monostate;

  CommandInfo info() const {
    return {"Checkpoint", Role::kAdmin, Growth::kNone,
            drops_history ? Auditing::kAlways : Auditing::kKeyEvents};
  }
  absl::StatusOr<Result> Run(Keyspace& /*keyspace*/) const {
    if (engine.StatsUnderLock().store) return Result{};
    return absl::FailedPreconditionError("this server runs with --in-memory, and has no log");
  }
  std::string audit_detail() const { return "dropped the history"; }

  Engine& engine;
  bool drops_history = false;
};

}  // namespace

void CheckpointStream::OnMessage(v1::CheckpointRequest request) {
  const bool drop_history = request.drop_history();
  Submit(AllowCheckpoint{stream().engine(), drop_history}, Duration::zero(),
         [this, drop_history](const auto& allowed) {
           if (!allowed.ok()) return stream().Finish(allowed.status());
           store_ = stream().engine().store();
           if (store_ == nullptr) return stream().Finish(NotLeader());
           done_ = store_->RequestCheckpoint(drop_history);
           Write({});
           AwaitCheckpoint();
         });
}

void CheckpointStream::AwaitCheckpoint() {
  if (done_.wait_for(Duration::zero()) == std::future_status::ready) {
    const absl::Status status = done_.get();
    v1::CheckpointResponse response;
    response.set_finished(true);
    if (status.ok()) Write(response);
    return stream().Finish(status);
  }
  stream().After(kCheckpointPollInterval, [this] {
    Submit(AllowCheckpoint{stream().engine()}, Duration::zero(), [this](const auto& allowed) {
      if (!allowed.ok()) return stream().Finish(allowed.status());
      stream().engine().store() == store_ ? AwaitCheckpoint() : stream().Finish(NotLeader());
    });
  });
}

}  // namespace rung::service
