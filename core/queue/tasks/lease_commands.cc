#include "core/queue/tasks/lease_commands.h"

#include <algorithm>
#include <chrono>
#include <iterator>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "absl/strings/str_format.h"
#include "core/queue/policy/limits.h"
#include "core/queue/tasks/queue.h"

namespace rung {
namespace {

using QueueList = absl::InlinedVector<Queue*, 4>;

absl::Status CheckTerms(const PopDue& pop) {
  RUNG_RETURN_IF_ERROR(CheckBytes("worker", pop.worker.size(), kMaxWorkerNameBytes));
  return CheckLease(pop.lease);
}

// The queues that exist, each once, with the one that has waited longest for its turn first.
absl::StatusOr<QueueList> InTurnOrder(Keyspace& keyspace,
                                      const std::vector<std::string_view>& names) {
  if (names.empty()) return absl::InvalidArgumentError("queues is empty; name at least one");
  RUNG_RETURN_IF_ERROR(CheckCount("queues", names.size(), kMaxQueuesPerWorker));
  QueueList queues;
  for (const std::string_view name : names) {
    RUNG_ASSIGN_OR_RETURN(Queue * queue, keyspace.Find<Queue>(name));
    if (queue != nullptr && std::ranges::count(queues, queue) == 0) queues.push_back(queue);
  }
  std::ranges::sort(queues, {}, [](Queue* q) { return std::pair(q->last_turn(), q->id()); });
  return queues;
}

// At least one, and at most `wanted`.
size_t FairShare(const QueueList& queues, size_t takers, size_t wanted) {
  size_t due = 0;
  for (Queue* queue : queues) {
    if (queue->NextToLease()) due += queue->CountDue(queue->lineup().All(), wanted * takers);
  }
  return std::clamp<size_t>((due + takers - 1) / takers, 1, wanted);
}

// Returns whether it took effect.
using TaskAction = absl::FunctionRef<bool(Queue&, Queue::Handle)>;

AckOutcome ActOnToken(Keyspace& keyspace, const LeaseToken& token, TaskAction action) {
  Queue* queue = keyspace.Find<Queue>(token.queue).value_or(nullptr);
  const std::optional<Queue::Handle> task = queue ? queue->FindRun(token) : std::nullopt;
  if (!task) return AckOutcome::kGone;
  return queue->record(*task).nonce() == token.nonce && action(*queue, *task)
             ? AckOutcome::kDone
             : AckOutcome::kLeaseLost;
}

absl::StatusOr<std::vector<AckOutcome>> ActOnTokens(Keyspace& keyspace,
                                                    const std::vector<LeaseToken>& tokens,
                                                    TaskAction action) {
  RUNG_RETURN_IF_ERROR(CheckCount("tokens", tokens.size(), kMaxTasksPerCall));
  std::vector<AckOutcome> outcomes;
  outcomes.reserve(tokens.size());
  for (const LeaseToken& token : tokens) outcomes.push_back(ActOnToken(keyspace, token, action));
  return outcomes;
}

bool FinishAction(Queue& queue, Queue::Handle task) {
  queue.Finish(task);
  return true;
}

// `credit` may be null.
std::vector<Delivery> LeaseInTurns(const PopDue& pop, QueueList line, size_t wanted,
                                   const std::shared_ptr<Credit>& credit, Keyspace& keyspace) {
  const SteadyTime now = keyspace.now().steady;
  const bool named = !pop.worker.empty() && !keyspace.memory_is_short();
  const TaskHistory worker = named ? TaskHistory::OfWorker(pop.worker) : TaskHistory();
  wanted = FairShare(line, pop.takers, wanted);
  const size_t enough_bytes = credit ? credit->free_bytes() : SIZE_MAX;
  std::vector<Delivery> deliveries;
  deliveries.reserve(wanted);
  size_t payload_bytes = 0;
  size_t reply_bytes = 0;
  while (!line.empty() && deliveries.size() < wanted && payload_bytes < enough_bytes) {
    Queue& queue = *line.front();
    const SteadyTime latest_turn = std::max(line.back()->last_turn(), now);
    line.erase(line.begin());
    const std::optional<Queue::Handle> task = queue.NextToLease();
    if (!task) continue;
    const bool fits = reply_bytes + queue.record(*task).payload().size() <= pop.reply_budget;
    if (!fits && !deliveries.empty()) break;

    deliveries.push_back(queue.Lease(*task, pop.lease, worker, credit));
    reply_bytes += ReplySize(deliveries.back());
    payload_bytes += deliveries.back().task.payload.size();
    queue.set_last_turn(latest_turn + Duration(1));
    line.push_back(&queue);
  }
  return deliveries;
}

}  // namespace

absl::StatusOr<PopDue::Result> PopDue::Run(Keyspace& keyspace) const {
  RUNG_ASSIGN_OR_RETURN(const size_t wanted, PageSize("max_tasks", max_tasks, 1));
  RUNG_RETURN_IF_ERROR(CheckTerms(*this));
  RUNG_ASSIGN_OR_RETURN(QueueList line, InTurnOrder(keyspace, queues));
  return LeaseInTurns(*this, std::move(line), wanted, nullptr, keyspace);
}

absl::StatusOr<PopDueOnCredit::Result> PopDueOnCredit::Run(Keyspace& keyspace) const {
  RUNG_RETURN_IF_ERROR(CheckTerms(*this));
  // Looking the queues up may end leases, so it comes before the poll.
  RUNG_ASSIGN_OR_RETURN(QueueList line, InTurnOrder(keyspace, queues));
  const SteadyTime now = keyspace.now().steady;
  Result result;
  if (credit->Poll(now) == Credit::State::kAvailable) {
    result.deliveries =
        LeaseInTurns(*this, std::move(line), credit->free_tasks(), credit, keyspace);
  }
  result.credit = credit->Poll(now);
  if (result.credit == Credit::State::kResting) result.rest = credit->rest_end() - now;
  return result;
}

absl::StatusOr<AckTasks::Result> AckTasks::Run(Keyspace& keyspace) const {
  return ActOnTokens(keyspace, tokens, FinishAction);
}

absl::Status NackTasks::Check(WallTime now) const {
  if (give_up && release) {
    return absl::InvalidArgumentError("give_up and release are both set; choose one");
  }
  return delay ? CheckDelay(*delay, now) : absl::OkStatus();
}

absl::StatusOr<NackTasks::Result> NackTasks::Run(Keyspace& keyspace) const {
  RUNG_RETURN_IF_ERROR(Check(keyspace.now().wall));
  const TaskFailure failure{error, delay, give_up, release};
  return ActOnTokens(keyspace, tokens, [&](Queue& queue, Queue::Handle task) {
    queue.Fail(task, failure);
    return true;
  });
}

absl::StatusOr<ExtendLeases::Result> ExtendLeases::Run(Keyspace& keyspace) const {
  RUNG_RETURN_IF_ERROR(CheckLease(lease));
  return ActOnTokens(keyspace, tokens,
                     [&](Queue& queue, Queue::Handle task) { return queue.Extend(task, lease); });
}

void ReportOnTasks::ForEachKey(KeyVisitor visit) const {
  acks.ForEachKey(visit);
  for (const NackTasks& nack : nacks) nack.ForEachKey(visit);
  for (const ExtendLeases& extension : extensions) extension.ForEachKey(visit);
}

absl::StatusOr<ReportOnTasks::Result> ReportOnTasks::Run(Keyspace& keyspace) const {
  size_t count = 0;
  ForEachKey([&](std::string_view, std::string_view) { ++count; });
  RUNG_RETURN_IF_ERROR(CheckCount("tokens", count, kMaxTasksPerCall));
  for (const NackTasks& nack : nacks) RUNG_RETURN_IF_ERROR(nack.Check(keyspace.now().wall));
  for (const ExtendLeases& extension : extensions)
    RUNG_RETURN_IF_ERROR(CheckLease(extension.lease));

  if (credit) credit->OnMessage(message);
  Result outcomes = acks.Run(keyspace).value();
  const auto append = [&](const auto& command) {
    std::ranges::copy(command.Run(keyspace).value(), std::back_inserter(outcomes));
  };
  std::ranges::for_each(nacks, append);
  std::ranges::for_each(extensions, append);
  return outcomes;
}

absl::Status CheckToken(Keyspace& keyspace, const LeaseToken& token) {
  const AckOutcome outcome =
      ActOnToken(keyspace, token, [](Queue&, Queue::Handle) { return true; });
  if (outcome == AckOutcome::kDone) return absl::OkStatus();
  return absl::FailedPreconditionError(
      outcome == AckOutcome::kGone
          ? "the task has already been finished, replaced or cancelled; nothing was changed"
          : "the task has been leased again, to another delivery; nothing was changed");
}

// A refusal is no fault of the task, so it goes back without having spent an attempt. Its worker's
// nack then has no effect.
absl::Status CheckRoomToFinish(Keyspace& keyspace, const LeaseToken& token) {
  absl::Status room = keyspace.CheckOverdraft();
  if (room.ok()) return room;
  ActOnToken(keyspace, token, [](Queue& queue, Queue::Handle task) {
    queue.Fail(task, {.delay = std::chrono::seconds(1), .release = true});
    return true;
  });
  return room;
}

void FinishTask(Keyspace& keyspace, const LeaseToken& token) {
  ActOnToken(keyspace, token, FinishAction);
}

}  // namespace rung
