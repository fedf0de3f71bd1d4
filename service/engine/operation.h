#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>

#include "absl/status/statusor.h"
#include "core/access/grant.h"
#include "core/history/auditing.h"
#include "core/keyspace/command.h"

namespace rung::service {

class Transaction;

// A command of any type, with room for its result. See core/keyspace/command.h for what each
// method stands for. The engine calls them under its lock.
class Operation {
 public:
  virtual ~Operation() = default;

  virtual CommandInfo info() const = 0;
  virtual void ForEachKey(KeyVisitor visit) const = 0;
  virtual std::optional<Hint> hint() const { return std::nullopt; }
  virtual absl::Status Authorize(const Grant& grant) = 0;

  // Each replaces the result. Run returns how much of the reply's budget that takes.
  virtual size_t Run(Keyspace& keyspace, std::string_view caller, size_t reply_budget) = 0;
  virtual void Refuse(absl::Status status) = 0;
  virtual const absl::Status& status() const = 0;

  virtual bool Unsatisfied() const = 0;
  virtual std::optional<Taker> taker() const = 0;
  virtual void SetTakers(size_t /*takers*/) {}
  virtual bool Continue() = 0;
  virtual void SetTraceparent(std::string_view /*header*/) {}
  virtual void SetInBatch() {}

  // Returns whether it names any. One that does not, such as a listing, may use any key.
  template <typename Visit>
  bool VisitKeys(Visit visit) const {
    bool any = false;
    ForEachKey([&](std::string_view /*field*/, std::string_view key) {
      any = true;
      visit(key);
    });
    return any;
  }

  const Transaction* transaction = nullptr;  // The one that it is a member of, if any.
};

// Around each result in a batch.
inline constexpr size_t kBatchFramingBytes = 8;

template <Command C>
class Bound : public Operation {
 public:
  using Result = typename C::Result;

  explicit Bound(const C& to_run) : command(to_run) {}
  explicit Bound(C&& to_run) : command(std::move(to_run)) {}

  CommandInfo info() const override { return InfoOf(command); }
  void ForEachKey(KeyVisitor visit) const override { ForEachKeyOf(command, visit); }
  std::optional<Hint> hint() const override {
    if constexpr (requires { command.hint(); }) return command.hint();
    return std::nullopt;
  }
  absl::Status Authorize(const Grant& grant) override { return rung::Authorize(command, grant); }

  size_t Run(Keyspace& keyspace, std::string_view caller,
             [[maybe_unused]] size_t reply_budget) override {
    if constexpr (requires { command.reply_budget; }) {
      command.reply_budget = std::min(command.reply_budget, reply_budget);
    }
    // Built in place, because moving a result's strings costs as much as making them.
    std::destroy_at(&result);
    new (&result) absl::StatusOr<Result>(ExecuteAudited(command, keyspace, caller, audited_));
    if (!result.ok()) return kSmallReplyBytes + result.status().message().size();
    return std::max(kSmallReplyBytes, ReplySize(*result) + kBatchFramingBytes);
  }
  void Refuse(absl::Status status) override { result = std::move(status); }
  const absl::Status& status() const override { return result.status(); }

  bool Unsatisfied() const override {
    if constexpr (requires { command.Unsatisfied(*result); }) {
      return result.ok() && command.Unsatisfied(*result);
    }
    return false;
  }
  std::optional<Taker> taker() const override {
    if constexpr (requires { C::kTaker; }) return C::kTaker;
    return std::nullopt;
  }
  void SetTakers([[maybe_unused]] size_t takers) override {
    if constexpr (requires { command.takers; }) command.takers = takers;
  }
  bool Continue() override {
    if constexpr (requires { command.Continue(*result); }) {
      return result.ok() && command.Continue(*result);
    }
    return false;
  }
  void SetTraceparent([[maybe_unused]] std::string_view header) override {
    if constexpr (requires { command.traceparent; }) command.traceparent = header;
  }
  void SetInBatch() override {
    if constexpr (requires { command.in_batch; }) command.in_batch = true;
  }

  C command;
  absl::StatusOr<Result> result;

 private:
  bool audited_ = false;
};

}  // namespace rung::service
