#include "service/metrics/queue_metrics.h"

#include <chrono>
#include <string>

namespace rung::service {
namespace {

constexpr int kMaxLabelledQueues = 200;
constexpr char kOtherQueues[] = "(other)";

void ReportDepth(const std::vector<QueueSummary>& labelled, TaskState state,
                 size_t QueueSummary::*count, size_t total, Scrape& scrape) {
  const std::string name(StateName(state));
  for (const QueueSummary& queue : labelled) {
    scrape.Add(queue.*count, {{"queue", queue.name}, {"state", name}});
    total -= queue.*count;
  }
  if (total > 0) scrape.Add(total, {{"queue", kOtherQueues}, {"state", name}});
}

}  // namespace

std::vector<QueueSummary> LabelledQueues(Keyspace& keyspace) {
  auto queues = Execute(ListQueues{.page_size = kMaxLabelledQueues}, keyspace).value().queues;
  std::erase_if(queues, [](const QueueSummary& queue) { return queue.name == kOtherQueues; });
  return queues;
}

void ReportQueues(const std::vector<QueueSummary>& labelled, const Census::Tasks& totals,
                  Scrape& scrape) {
  scrape.Gauge("rung_queue_tasks", "Tasks, by queue and state.");
  ReportDepth(labelled, TaskState::kPending, &QueueSummary::pending, totals.pending, scrape);
  ReportDepth(labelled, TaskState::kLeased, &QueueSummary::leased, totals.leased, scrape);
  ReportDepth(labelled, TaskState::kDead, &QueueSummary::dead, totals.dead, scrape);

  scrape.Gauge("rung_queue_oldest_due_age_seconds",
               "How long a queue's oldest due task has waited for a worker.");
  for (const QueueSummary& queue : labelled) {
    scrape.Add(std::chrono::duration<double>(queue.oldest_due_age).count(),
               {{"queue", queue.name}});
  }
  scrape.Gauge("rung_queue_due_tasks", "Pending tasks whose time has come.");
  for (const QueueSummary& queue : labelled) scrape.Add(queue.due, {{"queue", queue.name}});
  scrape.Gauge("rung_queue_paused", "1 while a queue is paused.");
  for (const QueueSummary& queue : labelled) {
    scrape.Add(queue.paused ? 1 : 0, {{"queue", queue.name}});
  }
  scrape.Counter("rung_task_retries_total", "Failed attempts after which the task was retried.")
      .Add(totals.retries);
  scrape.Counter("rung_dead_letters_total", "Tasks that have run out of attempts.")
      .Add(totals.dead_letters);
}

}  // namespace rung::service
