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

void ReportMemory(const MemoryUse& memory, const Limits& limits, Scrape& scrape) {
  scrape.Gauge("rung_memory_used_bytes", "What counts toward --max-memory.").Add(memory.total);
  scrape.Gauge("rung_memory_owner_bytes", "The memory in use, by what holds it.");
  scrape.Add(memory.data, {{"owner", "data"}});
  scrape.Add(memory.request_ids, {{"owner", "request_ids"}});
  scrape.Add(memory.clients, {{"owner", "clients"}});
  scrape.Add(memory.backups, {{"owner", "backups"}});
  scrape.Gauge("rung_memory_limit_bytes", "From here on, writes that grow the data are refused.")
      .Add(limits.memory);
  scrape.Gauge("rung_client_memory_used_bytes", "Requests not yet run and replies not yet taken.")
      .Add(memory.clients);
  scrape
      .Gauge("rung_client_memory_limit_bytes",
             "From here on, large requests and reads are refused.")
      .Add(limits.client_memory());
}

}  // namespace

std::vector<prometheus::MetricFamily> KeyspaceCollector::Collect() const {
  Census census;
  EngineStats stats;
  engine_.Inspect([&](Keyspace& keyspace) {
    census = keyspace.census();
    stats = engine_.StatsUnderLock();
  });

  Scrape scrape;
  ReportCensus(census, scrape);
  ReportMemory(stats.memory, engine_.limits(), scrape);
  ReportQueues(engine_, census.tasks, scrape);
  scrape.Gauge("rung_is_leader", "1 on a server that takes writes, as a lone one always does.")
      .Add(engine_.authority() == Authority::kLeader ? 1 : 0);
  scrape.Gauge("rung_waiters", "Calls and streams waiting for a key.").Add(stats.waiting);
  scrape.Gauge("rung_held_requests", "Requests waiting for the disk to catch up.").Add(stats.held);
  scrape.Counter("rung_clock_steps_total", "Jumps of the wall clock.").Add(stats.clock_steps);
  ReportLastBackup(stats.last_backup.value_or(LastBackup{}), scrape);
  if (stats.store) ReportStore(*stats.store, scrape);
  return std::move(scrape).Finish();
}

}  // namespace rung::service
