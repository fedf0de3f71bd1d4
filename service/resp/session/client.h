// What the Redis port knows about itself and its clients. It belongs to the port's thread, except
// where a member says otherwise.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/container/encoding.h"
#include "core/keyspace/keyspace.h"
#include "service/access/access.h"
#include "service/cluster/cluster_view.h"
#include "service/engine/engine.h"
#include "service/engine/limits.h"
#include "service/engine/memory/client_memory.h"
#include "service/engine/transaction.h"
#include "service/metrics/metrics.h"
#include "service/net/address.h"
#include "service/resp/protocol/writer.h"

namespace rung::service::resp {

// The commands since MULTI.
struct QueuedCommands {
  size_t size() const { return word_counts.size(); }
  size_t bytes() const { return text.size() + (word_sizes.size() + size()) * sizeof(uint32_t); }

  std::string text;  // Every word, back to back.
  std::vector<uint32_t> word_sizes;
  std::vector<uint32_t> word_counts;  // Of each command.
  bool spoiled = false;               // One was refused, so EXEC will be.
};

struct Client {
  int64_t id = 0;
  std::string address;
  std::chrono::steady_clock::time_point since = std::chrono::steady_clock::now();
  std::chrono::steady_clock::time_point last_command = since;
  size_t input_bytes = 0;
  size_t output_bytes = 0;
  const Caller* caller = nullptr;  // Null until it has given a token, where one is needed.
  std::string name;
  std::string library;
  std::string library_version;
  Protocol protocol = Protocol::kResp2;
  bool leaving = false;  // No more of its commands are read.
  std::optional<QueuedCommands> transaction;
  WatchedKeys watched;  // Only commands touch this, as the engine runs them.
};

// The settings of the server that CONFIG GET and INFO report.
struct Settings {
  ZiplistLimits ziplist;
  bool durable = false;
  const ClusterView* cluster = nullptr;
};

struct Replica {
  std::string leader_host;  // Empty if there is no leader.
  bool linked = false;
};

struct Port {
  // Nothing, on a lone server or a leader.
  std::optional<Replica> AsReplica() const {
    if (settings.cluster == nullptr) return std::nullopt;
    const ClusterView::State state = settings.cluster->state();
    if (state.leader == state.self) return std::nullopt;
    return Replica{HostOf(state.leader), !state.leader.empty() && state.database_reachable};
  }
  int64_t position() const {
    return settings.cluster ? static_cast<int64_t>(settings.cluster->state().position) : 0;
  }

  Settings settings;
  const Access& access;
  const Engine& engine;
  const Limits& limits;
  ClientMemory& client_memory;
  MethodMetrics& metrics;
  uint16_t number = 0;
  std::chrono::steady_clock::time_point since = std::chrono::steady_clock::now();
  std::map<int64_t, const Client*> clients;
  int64_t total_clients = 0;
  int64_t total_commands = 0;
  std::atomic<int64_t> blocked_clients = 0;  // A wait can end on any thread.
};

}  // namespace rung::service::resp
