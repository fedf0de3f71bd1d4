// Commands that workers send: taking tasks, and reporting on them by token.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <tuple>
#include <vector>

#include "core/keyspace/command.h"
#include "core/queue/policy/credit.h"
#include "core/queue/tasks/lease_token.h"
#include "core/queue/tasks/task.h"

namespace rung {

// Leases due tasks, one from each queue in turn. The result always fits in one reply.
struct PopDue {
  static constexpr CommandInfo kInfo{"PopDue", Role::kWrite, Growth::kNone};
  // Thousands of workers may be waiting for a million tasks.
  static constexpr Taker kTaker{ValueType::kQueue, /*served_in_slices=*/true};
  using Result = std::vector<Delivery>;

  void ForEachKey(KeyVisitor visit) const {
    for (const std::string_view queue : queues) visit("queues", queue);
  }
  absl::StatusOr<Result> Run(Keyspace& keyspace) const;
  bool Unsatisfied(const Result& deliveries) const { return deliveries.empty(); }

  std::vector<std::string_view> queues;
  int64_t max_tasks = 0;  // Zero means one.
  std::optional<Duration> lease;
  std::string_view worker;
  size_t takers = 1;  // How many are waiting. It takes no more than its share of what is due.
  size_t reply_budget = kReplyBudgetBytes;
};

// The same for a stream, whose credit takes the place of `max_tasks`. It waits only while there is
// credit, so that it never holds up the workers behind it.
struct PopDueOnCredit : PopDue {
  struct Result {
    auto reply_fields() const { return std::tie(deliveries); }

    std::vector<Delivery> deliveries;
    Credit::State credit = Credit::State::kAvailable;  // After those.
    Duration rest{};                                   // What is left of it, while resting.
  };

  absl::StatusOr<Result> Run(Keyspace& keyspace) const;
  bool Unsatisfied(const Result& result) const {
    return result.deliveries.empty() && result.credit == Credit::State::kAvailable;
  }

  std::shared_ptr<Credit> credit;
};

// What the commands on tokens share. Each has an outcome for each token, in order.
struct TokenCommand {
  using Result = std::vector<AckOutcome>;

  void ForEachKey(KeyVisitor visit) const {
    for (const LeaseToken& token : tokens) visit("tokens", token.queue);
  }

  std::vector<LeaseToken> tokens;
};

struct AckTasks : TokenCommand {
  static constexpr CommandInfo kInfo{"Ack", Role::kWrite, Growth::kNone};
  absl::StatusOr<Result> Run(Keyspace& keyspace) const;
};

struct NackTasks : TokenCommand {
  static constexpr CommandInfo kInfo{"Nack", Role::kWrite, Growth::kNone};
  absl::Status Check(WallTime now) const;
  absl::StatusOr<Result> Run(Keyspace& keyspace) const;

  std::string_view error;
  std::optional<Duration> delay;
  bool give_up = false;
  bool release = false;
};

struct ExtendLeases : TokenCommand {
  static constexpr CommandInfo kInfo{"Extend", Role::kWrite, Growth::kNone};
  absl::StatusOr<Result> Run(Keyspace& keyspace) const;

  std::optional<Duration> lease;
};

// All that one message of a stream reports, with the outcomes in this order.
struct ReportOnTasks {
  static constexpr CommandInfo kInfo{"ReportOnTasks", Role::kWrite, Growth::kNone};
  using Result = std::vector<AckOutcome>;

  void ForEachKey(KeyVisitor visit) const;
  absl::StatusOr<Result> Run(Keyspace& keyspace) const;

  AckTasks acks;
  std::vector<NackTasks> nacks;
  std::vector<ExtendLeases> extensions;
  std::shared_ptr<Credit> credit;  // If there is one, it is told `message`.
  Credit::Message message;
};

// For a command that finishes a task along with its own work. The first fails with
// FailedPrecondition if the token is not good. The second is for work that takes memory: it fails
// once the overdraft is used up, and gives the task back.
absl::Status CheckToken(Keyspace& keyspace, const LeaseToken& token);
absl::Status CheckRoomToFinish(Keyspace& keyspace, const LeaseToken& token);
void FinishTask(Keyspace& keyspace, const LeaseToken& token);

}  // namespace rung
