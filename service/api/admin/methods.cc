#include "service/api/methods.h"

#include <algorithm>
#include <chrono>
#include <memory>

#include "core/history/auditing.h"
#include "core/history/last_backup.h"
#include "service/api/admin/backup_stream.h"
#include "service/api/admin/caller_plan.h"
#include "service/api/admin/checkpoint_stream.h"
#include "service/api/admin/restore_stream.h"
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

void SetHistory(const storage::HistoryReach& reach, ServerStatus::History& out) {
  SetTimestamp(reach.start, *out.mutable_start_time());
  SetUsage(reach.bytes, reach.policy.max_bytes, *out.mutable_bytes());
  SetDuration(reach.policy.length, *out.mutable_length());
}

void SetLastBackup(const LastBackup& backup, ServerStatus::LastBackup& out) {
  SetTimestamp(backup.time, *out.mutable_time());
  if (backup.interval == Duration::zero()) return;
  SetTimestamp(backup.time + backup.interval, *out.mutable_next_due_time());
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
  if (stats.store && stats.store->history)
    SetHistory(*stats.store->history, *out.mutable_history());
  if (stats.last_backup) SetLastBackup(*stats.last_backup, *out.mutable_last_backup());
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

absl::StatusOr<RecordBackup> DecodeRecordBackup(const v1::RecordBackupRequest& request) {
  RUNG_ASSIGN_OR_RETURN(const Duration interval, ToDuration("interval", request.interval()));
  return RecordBackup{interval};
}

absl::StatusOr<RestoreKey> DecodeUploadKey(const v1::UploadKeyRequest& request) {
  RUNG_ASSIGN_OR_RETURN(const WallTime moment, ToWallTime("time", request.time()));
  return RestoreKey{.key = request.key(),
                    .destination = request.destination(),
                    .moment = moment,
                    .staged = request.upload(),
                    .effects = request.effects(),
                    .last = request.last(),
                    .cancel = request.cancel()};
}
void EncodeUploadKey(const RestoreKey::Result& result, v1::UploadKeyResponse& response) {
  response.set_upload(result.staged);
  if (result.restored) SetRestoredKey(*result.restored, *response.mutable_restored());
}

ListAuditEntries DecodeListAudit(const v1::ListAuditEntriesRequest& request) {
  return {request.prefix(), request.page_size(), request.page_token()};
}
void EncodeListAudit(const ListAuditEntries::Result& page, v1::ListAuditEntriesResponse& response) {
  for (const AuditEntry& entry : page.entries) {
    v1::AuditEntry& out = *response.add_entries();
    SetTimestamp(entry.time, *out.mutable_time());
    out.set_caller(entry.caller);
    out.set_action(entry.action);
    out.set_key(entry.key);
    out.set_prefix(entry.prefix);
    out.set_member(entry.member);
    out.set_detail(entry.detail);
    out.set_deleted_type(entry.deleted_type);
    out.set_deleted_size(static_cast<int64_t>(entry.deleted_size));
    SetTimestamp(entry.undo_time(), *out.mutable_undo_time());
  }
  response.set_next_page_token(page.next_page_token);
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
        if (cluster == nullptr) return;
        SetCluster(*cluster, *out.mutable_cluster());
        if (const auto followed = cluster->state().history; followed && !found.engine.store) {
          SetHistory(*followed, *out.mutable_history());
        }
      });
  get_status.needs = Authority::kNone;
  Method& get_caller = methods.Add<v1::GetCallerRequest, v1::GetCallerResponse>();
  get_caller.decode = [](const Message& /*request*/, Arena& arena) -> absl::StatusOr<Plan*> {
    return Arena::Create<CallerPlan>(&arena);
  };
  get_caller.needs = Authority::kNone;

  const auto readers = std::make_shared<PastReaders>();
  methods.AddStream<BackupStream>(readers);
  methods.AddStream<RestoreStream>(readers);
  methods.AddStream<CheckpointStream>();
  methods.AddUnary<v1::RecordBackupRequest, v1::RecordBackupResponse>(
      DecodeRecordBackup, [](std::monostate /*result*/, v1::RecordBackupResponse& /*response*/) {});
  methods.AddUnary<v1::UploadKeyRequest, v1::UploadKeyResponse>(DecodeUploadKey, EncodeUploadKey);
  methods.AddUnary<v1::ListAuditEntriesRequest, v1::ListAuditEntriesResponse>(DecodeListAudit,
                                                                              EncodeListAudit);
}

}  // namespace rung::service
