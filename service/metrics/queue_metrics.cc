#include "service/metrics/queue_metrics.h"

#include <algorithm>
#include <chrono>
#include <optional>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "core/queue/control/queue_commands.h"

namespace rung::service {
namespace {

constexpr size_t kMaxLabelledQueues = 200;
constexpr char kOtherQueues[] = "(other)";
// Long enough for a thread that waits for the engine to wake and take its lock.
constexpr Duration kRestBetweenPages = std::chrono::microseconds(100);

// The age is that of the worst queue that is not paused, so that it raises the same alert.
void AddToOthers(const QueueSummary& queue, QueueSummary& others) {
  others.pending += queue.pending;
  others.due += queue.due;
  others.leased += queue.leased;
  others.dead += queue.dead;
  if (!queue.paused) others.oldest_due_age = std::max(others.oldest_due_age, queue.oldest_due_age);
  for (const PriorityBacklog& backlog : queue.priorities) {
    auto sum = std::ranges::find(others.priorities, backlog.priority, &PriorityBacklog::priority);
    if (sum == others.priorities.end()) sum = others.priorities.insert(sum, {backlog.priority});
    sum->due += backlog.due;
    if (!queue.paused) sum->oldest_due_age = std::max(sum->oldest_due_age, backlog.oldest_due_age);
  }
}

double InSeconds(Duration span) { return std::chrono::duration<double>(span).count(); }

// Only for the priorities that have pending tasks.
template <typename Measure>
void AddByPriority(const std::vector<QueueSummary>& queues, Measure measure, Scrape& scrape) {
  for (const QueueSummary& queue : queues) {
    for (const PriorityBacklog& backlog : queue.priorities) {
      scrape.Add(measure(backlog),
                 {{"queue", queue.name}, {"priority", std::to_string(backlog.priority)}});
    }
  }
}

std::vector<QueueSummary> LabelledQueues(Engine& engine) {
  std::vector<QueueSummary> labelled;
  std::optional<QueueSummary> others;
  for (std::string token;; std::this_thread::sleep_for(kRestBetweenPages)) {
    ListQueues::Result page;
    engine.Inspect([&](Keyspace& keyspace) {
      page = Execute(ListQueues{"", kMaxPageEntries, token}, keyspace).value();
    });
    for (QueueSummary& queue : page.queues) {
      if (labelled.size() < kMaxLabelledQueues && queue.name != kOtherQueues) {
        labelled.push_back(std::move(queue));
      } else {
        AddToOthers(queue, others ? *others : others.emplace(QueueSummary{kOtherQueues}));
      }
    }
    token = std::move(page.next_page_token);
    if (token.empty()) break;
  }
  if (others) labelled.push_back(*std::move(others));
  return labelled;
}

}  // namespace

void ReportQueues(Engine& engine, const Census::Tasks& totals, Scrape& scrape) {
  const std::vector<QueueSummary> labelled = LabelledQueues(engine);
  scrape.Gauge("rung_queue_tasks", "Tasks, by queue and state.");
  for (const QueueSummary& queue : labelled) {
    scrape.Add(queue.pending, {{"queue", queue.name}, {"state", "pending"}});
    scrape.Add(queue.leased, {{"queue", queue.name}, {"state", "leased"}});
    scrape.Add(queue.dead, {{"queue", queue.name}, {"state", "dead"}});
  }
  scrape.Gauge("rung_queue_oldest_due_age_seconds",
               "How long a queue's oldest due task has waited for a worker.");
  for (const QueueSummary& queue : labelled) {
    scrape.Add(InSeconds(queue.oldest_due_age), {{"queue", queue.name}});
  }
  scrape.Gauge("rung_queue_due_tasks", "Pending tasks whose time has come.");
  for (const QueueSummary& queue : labelled) scrape.Add(queue.due, {{"queue", queue.name}});
  scrape.Gauge("rung_queue_priority_due_tasks", "Due tasks, by queue and priority.");
  AddByPriority(
      labelled, [](const PriorityBacklog& backlog) { return backlog.due; }, scrape);
  scrape.Gauge("rung_queue_priority_oldest_due_age_seconds",
               "How long the oldest due task of a priority has waited for a worker.");
  AddByPriority(
      labelled, [](const PriorityBacklog& backlog) { return InSeconds(backlog.oldest_due_age); },
      scrape);
  scrape.Gauge("rung_queue_paused", "1 while a queue is paused.");
  for (const QueueSummary& queue : labelled) {
    scrape.Add(queue.paused ? 1 : 0, {{"queue", queue.name}});
  }
  scrape.Counter("rung_task_retries_total", "Failed attempts after which the task was retried.")
      .Add(totals.retries);
  scrape
      .Counter("rung_dead_letters_total", "Tasks that have run out of attempts, or died of expiry.")
      .Add(totals.dead_letters);
  scrape.Counter("rung_tasks_expired_total", "Tasks that passed their deadline, dead or dropped.")
      .Add(totals.expired);
}

}  // namespace rung::service
