#pragma once

#include "core/keyspace/census.h"
#include "service/engine/engine.h"
#include "service/metrics/scrape.h"

namespace rung::service {

// A bounded number of queues get a label of their own, and the rest share one. It reads them a page
// at a time, and lets other calls run in between.
void ReportQueues(Engine& engine, const Census::Tasks& totals, Scrape& scrape);

}  // namespace rung::service
