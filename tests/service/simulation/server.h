#pragma once

#include <chrono>
#include <functional>
#include <list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "service/cluster/cluster_role.h"
#include "service/engine/engine.h"
#include "tests/core/keyspace_fixture.h"
#include "tests/storage/log/memory_log.h"

namespace rung::service::simulation {

using namespace std::chrono_literals;

// The real engine, store and cluster role on one thread, with a made-up machine under them. Each
// step of Keyspace::work takes time, and each member takes memory, so costs show as they would on a
// server that is about a thousand times as large.
class Server : private Clock, private Heap {
 public:
  static constexpr Duration kStepCost = 200us;
  static constexpr size_t kMemberBytes = 16 << 10;
  static constexpr size_t kMemoryLimit = 64 << 20;

  // What a client gets. The result is null for a repeat, and whenever the status is an error.
  template <Command C>
  using Reply = std::function<void(const absl::Status&, const typename C::Result*)>;

  explicit Server(uint64_t seed);
  ~Server() override { engine_.Drain(); }

  Now now() const override;
  storage::MemoryLog& log() { return log_; }
  // The longest that the engine has held its lock while serving.
  Duration longest_call() const { return longest_call_; }
  size_t memory_used() const { return InUse(); }

  // The command's views must last until `reply`, which Pass calls. Returns whether it is answered
  // already.
  template <Command C>
  bool Send(C command, Reply<C> reply, Duration wait = {}, std::string_view request_id = {},
            std::optional<BatchNumber> number = {}) {
    auto call = std::make_unique<Call<C>>(std::move(command), std::move(reply));
    call->wait = wait;
    call->request_id = request_id;
    call->number = number;
    if (number || !request_id.empty()) call->repeatable = call.get();
    AnyCall& sent = *calls_.emplace_back(std::move(call));
    sent.on_done = [this, at = std::prev(calls_.end())] {
      answered_.splice(answered_.end(), calls_, at);
    };
    Timed([&] { engine_.Submit(sent); });
    return sent.outcome.has_value();
  }
  void Inspect(absl::FunctionRef<void(Keyspace&)> use) { engine_.Inspect(use); }

  // Moves the clocks, runs the scheduler whenever its alarm rings, and hands out replies.
  void Pass(Duration span);
  // One round of the log thread, which extends the lease. Fails if the log did.
  absl::Status Commit();
  void LoseTheDatabase() { role_.Suspend(); }
  // Loads the log afresh, and leads.
  absl::Status Restart();

  void StepWallClock(Duration by) { base_.wall += by; }
  // Puts the server exactly at its limit, or gives it all the room there is.
  void SetMemoryFull(bool full);

 private:
  struct AnyCall : Request, Repeatable {
    void Done(absl::Status status) override {
      outcome = std::move(status);
      on_done();
    }
    Id id() const override { return number ? Id(*number) : RequestId{"", request_id}; }
    std::optional<std::string_view> FirstReply() override {
      if (operations.front()->status().ok()) return "";
      return number ? std::optional("refused") : std::nullopt;  // A batch holds its errors.
    }
    void Repeat(std::string_view first_reply) override {
      repeated = first_reply.empty() ? absl::OkStatus() : absl::ResourceExhaustedError("refused");
    }
    virtual void Answer() = 0;

    std::string request_id;
    std::optional<BatchNumber> number;
    std::function<void()> on_done;
    std::optional<absl::Status> outcome;
    std::optional<absl::Status> repeated;
  };

  template <Command C>
  struct Call final : AnyCall {
    Call(C command, Reply<C> on_reply) : bound(std::move(command)), reply(std::move(on_reply)) {
      operations = {&operation, 1};
    }
    void Answer() override {
      if (!outcome.value().ok()) return reply(outcome.value(), nullptr);
      if (repeated) return reply(*repeated, nullptr);
      reply(bound.status(), bound.result.ok() ? &*bound.result : nullptr);
    }

    Bound<C> bound;
    Operation* const operation = &bound;
    Reply<C> reply;
  };

  void SetAlarm(const Deadlines& deadlines) override { alarm_ = deadlines; }
  size_t InUse() const override;
  // So large that the engine measures at every step.
  uint64_t AllocatedByThisThread() const override { return allocated_ += kMemoryLimit; }

  void Timed(absl::FunctionRef<void()> call);
  int64_t CountMembers() const;

  Now base_ = kTestStart;
  Deadlines alarm_;
  Duration longest_call_{};
  std::optional<int64_t> members_at_limit_;
  int64_t members_ = 0;  // After the latest call, since the census is in flux during one.
  static inline uint64_t allocated_ = 0;

  std::list<std::unique_ptr<AnyCall>> calls_;
  std::list<std::unique_ptr<AnyCall>> answered_;
  storage::MemoryLog log_;
  Keyspace* keyspace_ = nullptr;
  Engine engine_;
  ClusterRole role_{engine_};
};

}  // namespace rung::service::simulation
