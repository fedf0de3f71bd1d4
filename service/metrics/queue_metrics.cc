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
