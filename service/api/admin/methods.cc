#include "service/api/methods.h"

#include <algorithm>
#include <chrono>

#include "service/api/admin/backup_stream.h"
#include "service/api/admin/caller_plan.h"
#include "service/api/convert.h"
#include "service/cluster/cluster_view.h"

namespace rung::service {
namespace {

using ServerStatus = v1::GetStatusResponse;

struct TakeCensus {
  static constexpr CommandInfo kInfo{"GetStatus", Role::kRead, Growth::kNone};
  static constexpr bool kWholeServer = true;
  struct Result {
    Census census;
    EngineStats engine;
  };

  absl::StatusOr<Result> Run(Keyspace& keyspace) const {
    return Result{keyspace.census(), engine->StatsUnderLock()};
  }

  Engine* engine;
};

void SetKeys(const Census::OfType& counts, ServerStatus::Keys& out) {
  for (int encoding = 0; encoding < kEncodingCount; ++encoding) {
    const int64_t keys = counts.keys[encoding];
    out.set_keys(out.keys() + keys);
    const std::string name(EncodingName(static_cast<Encoding>(encoding)));
    if (keys > 0) (*out.mutable_encodings())[name] = keys;
  }
  out.set_members(counts.members);
}

void SetCensus(const Census& census, ServerStatus& out) {
  SetKeys(census.of(ValueType::kBoard), *out.mutable_boards());
  SetKeys(census.of(ValueType::kQueue), *out.mutable_queues());
  SetKeys(census.of(ValueType::kSet), *out.mutable_sets());
  SetKeys(census.of(ValueType::kSortedSet), *out.mutable_sorted_sets());
  out.mutable_tasks()->set_pending(census.tasks.pending);
  out.mutable_tasks()->set_leased(census.tasks.leased);
  out.mutable_tasks()->set_dead(census.tasks.dead);
  out.set_blocked_boards(census.blocked_boards);
}

void SetHistogram(const Metrics::Histogram& histogram, ServerStatus::Histogram& out) {
  out.mutable_bounds()->Add(histogram.bounds.begin(), histogram.bounds.end());
  out.mutable_counts()->Add(histogram.counts.begin(), histogram.counts.end());
  out.set_sum(histogram.sum);
}

void SetTotals(const Metrics::Totals& totals, ServerStatus& out) {
  for (const auto& [method, by_code] : totals.requests) {
    ServerStatus::Requests& requests = *out.add_requests();
    requests.set_method(method);
    for (const auto& [code, count] : by_code) {
      requests.set_total(requests.total() + count);
      if (code == absl::StatusCode::kOk) continue;
      (*requests.mutable_errors())[absl::StatusCodeToString(code)] = count;
    }
  }
  SetHistogram(totals.latency, *out.mutable_latency());
  SetHistogram(totals.lateness, *out.mutable_lateness());
}

void SetUsage(size_t used, size_t limit, ServerStatus::Usage& out) {
  out.set_used(static_cast<int64_t>(used));
  out.set_limit(static_cast<int64_t>(limit));
}

void SetLog(const storage::Store::Stats& stats, ServerStatus::Log& out) {
  out.set_commits(static_cast<int64_t>(stats.commits));
  out.set_checkpoints(static_cast<int64_t>(stats.checkpoints));
  out.set_checkpoint_running(stats.checkpointing);
  out.set_checkpoint_bytes(static_cast<int64_t>(stats.sizes.checkpoint_bytes));
  out.set_tail_bytes(static_cast<int64_t>(stats.sizes.tail_bytes));
}

void SetEngineStats(const EngineStats& stats, const Limits& limits, ServerStatus& out) {
  SetUsage(stats.memory.total, limits.memory, *out.mutable_memory());
  SetUsage(stats.memory.clients, limits.client_memory(), *out.mutable_client_buffers());
  SetUsage(stats.waiting, limits.waiters, *out.mutable_waiters());
  ServerStatus::MemoryByOwner& owners = *out.mutable_memory_by_owner();
  owners.set_data(static_cast<int64_t>(stats.memory.data));
  owners.set_request_ids(static_cast<int64_t>(stats.memory.request_ids));
  owners.set_clients(static_cast<int64_t>(stats.memory.clients));
  owners.set_backups(static_cast<int64_t>(stats.memory.backups));
  if (stats.store) SetLog(*stats.store, *out.mutable_log());
}

void SetCluster(const ClusterView& cluster, ServerStatus::Cluster& out) {
  ClusterView::State state = cluster.state();
  out.set_node(state.self);
  out.set_leader(state.leader);
  out.set_epoch(static_cast<int64_t>(state.epoch));
  out.set_database_reachable(state.database_reachable);
  std::vector<storage::NodeReport>& nodes = state.others;
  nodes.push_back(cluster.OwnReport());
  std::ranges::sort(nodes, {}, &storage::NodeReport::address);
  for (const storage::NodeReport& report : nodes) {
    ServerStatus::Node& node = *out.add_nodes();
    node.set_address(report.address);
    node.set_role(report.loaded ? ServerStatus::ROLE_FOLLOWER : ServerStatus::ROLE_LOADING);
    if (report.address == state.leader) node.set_role(ServerStatus::ROLE_LEADER);
    SetDuration(report.address == state.leader ? Duration::zero() : report.lag,
                *node.mutable_lag());
    node.set_position(static_cast<int64_t>(report.position));
  }
}

}  // namespace

void AddAdminMethods(MethodTable& methods, const ClusterView* cluster) {
  using std::chrono::steady_clock;
  Engine& engine = methods.engine();
  Method& get_status = methods.AddUnary<v1::GetStatusRequest, ServerStatus>(
      [&engine](const v1::GetStatusRequest& /*request*/) { return TakeCensus{&engine}; },
      [&engine, &metrics = methods.metrics(), cluster, start = steady_clock::now()](
          const TakeCensus::Result& found, ServerStatus& out) {
        out.set_version(RUNG_VERSION);
        out.mutable_uptime()->set_seconds((steady_clock::now() - start) / std::chrono::seconds(1));
        SetCensus(found.census, out);
        SetEngineStats(found.engine, engine.limits(), out);
        SetTotals(metrics.totals(), out);
        if (cluster != nullptr) SetCluster(*cluster, *out.mutable_cluster());
      });
  get_status.needs = Authority::kNone;
  Method& get_caller = methods.Add<v1::GetCallerRequest, v1::GetCallerResponse>();
  get_caller.decode = [](const Message& /*request*/, Arena& arena) -> absl::StatusOr<Plan*> {
    return Arena::Create<CallerPlan>(&arena);
  };
  get_caller.needs = Authority::kNone;
  methods.AddStream<BackupStream>();
}

}  // namespace rung::service
