#pragma once

#include <vector>

#include "core/keyspace/census.h"
#include "core/queue/queue_commands.h"
#include "service/metrics/scrape.h"

namespace rung::service {

// The queues that get a label of their own: a bounded number, however many there are.
std::vector<QueueSummary> LabelledQueues(Keyspace& keyspace);

// What `totals` has beyond the labelled queues is reported under one label.
void ReportQueues(const std::vector<QueueSummary>& labelled, const Census::Tasks& totals,
                  Scrape& scrape);

}  // namespace rung::service
