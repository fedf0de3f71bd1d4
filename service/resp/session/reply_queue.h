// The replies that a connection owes, in order, and the core commands that they wait for.
//
// All that was read together goes to the engine as one request, with three exceptions. A command
// that may wait goes alone. AUTH starts another. And once a request's results are large, its
// remaining commands are put off until those are written, so that a short pipeline cannot ask for
// unbounded memory. A transaction is never split, and if the engine refuses one of its commands
// beforehand, none of them runs.
#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <memory_resource>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "service/engine/request.h"
#include "service/resp/protocol/writer.h"

namespace rung::service::resp {

// Writes the error that Redis gives for the same cause.
void WriteError(Writer& out, const absl::Status& status);

class ReplyQueue {
 public:
  // One reply.
  struct Step {
    virtual ~Step() = default;
    // Also lets go of the result, which may be large.
    virtual void Write(Writer& out) = 0;
    bool aborted() const { return exec != nullptr && !(exec->ok() && **exec); }

    Operation* pending = nullptr;  // What the reply waits for, until that has its result.
    const Caller* caller = nullptr;
    Duration wait{0};
    Protocol protocol = Protocol::kResp2;
    // In a transaction, whether its EXEC went ahead.
    const absl::StatusOr<bool>* exec = nullptr;
    absl::Status* exec_veto = nullptr;
  };

  // No transaction's replies take more than `client_memory`.
  explicit ReplyQueue(size_t client_memory) : client_memory_(client_memory) {}
  ReplyQueue(const ReplyQueue&) = delete;
  ReplyQueue& operator=(const ReplyQueue&) = delete;
  ~ReplyQueue() { Clear(); }

  bool empty() const { return steps_.empty(); }

  // Adds a reply that `write(out)` gives.
  template <typename Write>
  Step& Add(Protocol protocol, Write write) {
    return Append<LocalStep<Write>>(protocol, std::move(write));
  }
  // Adds a reply that `write(out, result)` gives, if the command succeeds.
  template <Command C, typename Write>
  auto& Add(Protocol protocol, C command, Write write) {
    return Append<CommandStep<C, Write>>(protocol, *this, std::move(command), std::move(write));
  }

  // Whom the commands that are added from now on are from.
  void set_caller(const Caller* caller) { caller_ = caller; }

  // Steps added between these two run, and reply, only if `exec` turns out true. One that is
  // refused leaves the reason in `veto`.
  void BeginTransaction(const absl::StatusOr<bool>& exec, absl::Status& veto) {
    exec_ = &exec;
    exec_veto_ = &veto;
  }
  void EndTransaction() { exec_ = nullptr; }
  bool in_transaction() const { return exec_ != nullptr; }

  // Memory that lasts until the queue is next empty.
  template <typename T>
  std::span<T> Allocate(size_t count) {
    static_assert(std::is_trivially_destructible_v<T>);
    T* const first = std::pmr::polymorphic_allocator<T>(&arena_).allocate(count);
    std::uninitialized_default_construct_n(first, count);
    return {first, count};
  }

  // Writes the replies that are ready, until `out` has `limit` bytes. If it comes to one that needs
  // the engine, it fills in `request` and returns true; then touch nothing until that is done.
  bool Advance(std::string& out, size_t limit, Request& request);
  // The engine refused that request as a whole.
  void Refuse(const absl::Status& status);
  // The code of the first of its commands that the engine refused, or OK.
  absl::StatusCode refusal() const { return refusal_; }
  void Clear();

 private:
  template <typename F>
  struct LocalStep final : Step {
    explicit LocalStep(F to_write) : write(std::move(to_write)) {}
    void Write(Writer& out) override { write(out); }

    F write;
  };

  template <typename C, typename F>
  struct CommandStep final : Step, Bound<C> {
    CommandStep(ReplyQueue& owner, C to_run, F to_write)
        : Bound<C>(std::move(to_run)), replies(owner), write(std::move(to_write)) {
      pending = this;
    }

    size_t Run(Keyspace& keyspace, size_t reply_budget) override {
      if (!replies.Admit(*this)) return 0;
      return replies.Charge(*this, *this, Bound<C>::Run(keyspace, reply_budget));
    }
    void Refuse(absl::Status status) override {
      if (replies.refusal_ == absl::StatusCode::kOk) replies.refusal_ = status.code();
      Bound<C>::Refuse(std::move(status));
      pending = nullptr;
      if (exec != nullptr) exec_veto->Update(this->result.status());
    }
    void Write(Writer& out) override {
      if (!this->result.ok()) return WriteError(out, this->result.status());
      const typename C::Result taken = *std::move(this->result);
      write(out, taken);
    }

    ReplyQueue& replies;
    [[no_unique_address]] F write;
  };

  template <typename S, typename... Arguments>
  S& Append(Protocol protocol, Arguments&&... arguments) {
    S* const step =
        new (arena_.allocate(sizeof(S), alignof(S))) S(std::forward<Arguments>(arguments)...);
    step->protocol = protocol;
    step->caller = caller_;
    step->exec = exec_;
    step->exec_veto = exec_veto_;
    steps_.push_back(step);
    return *step;
  }

  void Gather(Request& request);
  // These two run under the engine's lock, before and after each command. Charge returns the bytes
  // that the result still takes.
  bool Admit(Step& step);
  size_t Charge(const Step& step, Operation& operation, size_t reply_bytes);

  const size_t client_memory_;
  std::array<std::byte, 1024> first_block_;
  std::pmr::monotonic_buffer_resource arena_{first_block_.data(), first_block_.size()};
  std::vector<Step*> steps_;
  size_t written_ = 0;
  const Caller* caller_ = nullptr;
  const absl::StatusOr<bool>* exec_ = nullptr;
  absl::Status* exec_veto_ = nullptr;

  // Of the latest request.
  std::vector<Operation*> operations_;
  size_t reply_bytes_ = 0;
  bool full_ = false;
  absl::StatusCode refusal_ = absl::StatusCode::kOk;
};

}  // namespace rung::service::resp
