// The replies that a connection owes, in order, and the core commands that they wait for.
//
// All that was read together goes to the engine as one divisible request, except that a command
// that may wait goes alone, and AUTH starts another. What the engine leaves of a request goes again
// once the replies before it are written.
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
#include "service/engine/transaction.h"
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

    Operation* operation = nullptr;  // What the reply waits for, if anything.
    const Caller* caller = nullptr;
    Duration wait{0};
    Protocol protocol = Protocol::kResp2;
    const Transaction* only_if = nullptr;  // There is no reply unless this proceeds.
  };

  ReplyQueue() = default;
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
  Step& Add(Protocol protocol, C command, Write write) {
    auto& step =
        Append<EngineStep<Bound<C>, Write>>(protocol, std::move(command), std::move(write));
    step.transaction = transaction_;
    return step;
  }

  // Whom the commands that are added from now on are from.
  void set_caller(const Caller* caller) { caller_ = caller; }

  // What is added between these two is a transaction. `write(out, proceeds)` starts its reply.
  template <typename Write>
  void BeginTransaction(Protocol protocol, WatchedKeys& watched, Write write) {
    transaction_ = &Append<EngineStep<Transaction, Write>>(protocol, watched, std::move(write));
  }
  void EndTransaction() { transaction_ = nullptr; }
  bool in_transaction() const { return transaction_ != nullptr; }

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
  // The engine answered this many operations of that request, or refused it as a whole.
  void set_answered(size_t count) { answered_ = count; }
  void Refuse(const absl::Status& status);
  void Clear();

 private:
  template <typename F>
  struct LocalStep final : Step {
    explicit LocalStep(F to_write) : write(std::move(to_write)) {}
    void Write(Writer& out) override { write(out); }

    F write;
  };

  template <typename BoundCommand, typename F>
  struct EngineStep final : Step, BoundCommand {
    template <typename Argument>
    EngineStep(Argument&& argument, F to_write)
        : BoundCommand(std::forward<Argument>(argument)), write(std::move(to_write)) {
      operation = this;
    }

    void Write(Writer& out) override {
      if (!this->result.ok()) return WriteError(out, this->result.status());
      const typename BoundCommand::Result taken = *std::move(this->result);
      write(out, taken);
    }

    [[no_unique_address]] F write;
  };

  template <typename S, typename... Arguments>
  S& Append(Protocol protocol, Arguments&&... arguments) {
    S* const step =
        new (arena_.allocate(sizeof(S), alignof(S))) S(std::forward<Arguments>(arguments)...);
    step->protocol = protocol;
    step->caller = caller_;
    step->only_if = transaction_;
    steps_.push_back(step);
    return *step;
  }

  void Gather(Request& request);

  std::array<std::byte, 1024> first_block_;
  std::pmr::monotonic_buffer_resource arena_{first_block_.data(), first_block_.size()};
  std::vector<Step*> steps_;
  size_t written_ = 0;
  const Caller* caller_ = nullptr;
  const Transaction* transaction_ = nullptr;

  // Of the latest request.
  std::vector<Operation*> operations_;
  size_t answered_ = 0;  // Those that have a result, and have yet to be written.
};

}  // namespace rung::service::resp
