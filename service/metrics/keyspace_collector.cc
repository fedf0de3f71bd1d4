#include "service/metrics/keyspace_collector.h"

#include <string>

#include "core/keyspace/census.h"
#include "service/metrics/queue_metrics.h"
#include "service/metrics/scrape.h"
#include "service/metrics/store_report.h"

namespace rung::service {
namespace {

constexpr ValueType kAllTypes[] = {ValueType::kSet, ValueType::kSortedSet, ValueType::kBoard,
                                   ValueType::kQueue};

prometheus::ClientMetric::Label TypeLabel(ValueType type) {
  return {"type", std::string(TypeName(type))};
}

void ReportCensus(const Census& census, Scrape& scrape) {
  scrape.Gauge("rung_keys", "Keys, by type and encoding.");
  for (const ValueType type : kAllTypes) {
    const Encoding large = type == ValueType::kSet ? Encoding::kHashtable : Encoding::kBtree;
    for (const Encoding encoding : {Encoding::kZiplist, large}) {
      scrape.Add(census.of(type).keys[static_cast<int>(encoding)],
                 {TypeLabel(type), {"encoding", std::string(EncodingName(encoding))}});
    }
  }
  scrape.Gauge("rung_members", "Members, entries or tasks over all keys of a type.");
  for (const ValueType type : kAllTypes) scrape.Add(census.of(type).members, {TypeLabel(type)});
  scrape.Gauge("rung_blocked_boards", "Boards whose close_queue does not take a season's task.")
      .Add(census.blocked_boards);
  scrape.Counter("rung_encoding_conversions_total", "Keys that have outgrown a ziplist.");
  for (const ValueType type : kAllTypes) scrape.Add(census.of(type).conversions, {TypeLabel(type)});
}

void ReportMemory(Engine& engine, Scrape& scrape) {
  scrape.Gauge("rung_memory_used_bytes", "All that the process has allocated.")
      .Add(engine.memory_used());
  scrape.Gauge("rung_memory_limit_bytes", "From here on, writes that grow the data are refused.")
      .Add(engine.limits().memory);
  scrape.Gauge("rung_client_memory_used_bytes", "Requests not yet run and replies not yet taken.")
      .Add(engine.client_memory().used());
  scrape
      .Gauge("rung_client_memory_limit_bytes",
             "From here on, large requests and reads are refused.")
      .Add(engine.client_memory().limit());
}

}  // namespace

std::vector<prometheus::MetricFamily> KeyspaceCollector::Collect() const {
  Census census;
  engine_.Inspect([&](Keyspace& keyspace) { census = keyspace.census(); });

  Scrape scrape;
  ReportCensus(census, scrape);
  ReportMemory(engine_, scrape);
  ReportQueues(engine_, census.tasks, scrape);
  scrape.Gauge("rung_is_leader", "1 on a server that takes writes, as a lone one always does.")
      .Add(engine_.standing() == Standing::kLeader ? 1 : 0);
  scrape.Gauge("rung_waiters", "Calls and streams waiting for a key.").Add(engine_.waiting());
  if (const auto stats = engine_.store_stats()) ReportStore(*stats, scrape);
  return std::move(scrape).Finish();
}

}  // namespace rung::service
