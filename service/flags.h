#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "core/container/encoding.h"
#include "core/keyspace/receipts.h"
#include "service/access/access_files.h"
#include "service/engine/limits.h"
#include "service/log/logging.h"
#include "storage/checkpoint_policy.h"
#include "storage/history/history.h"
#include "storage/postgres/postgres_log.h"

namespace rung::service {

struct Flags {
  std::string listen = "127.0.0.1:7400";
  std::string metrics_listen = "127.0.0.1:7401";
  std::string resp_listen;  // Empty: no Redis port.
  std::string http_listen;  // Empty: no HTTP API, and no console.
  std::vector<std::string> http_hosts;
  std::string data_dir = "rung-data";
  bool in_memory = false;
  storage::PostgresOptions postgres;
  std::string advertise;
  std::string restore;  // Empty: no backup to load.
  storage::CheckpointPolicy checkpoints;
  storage::HistoryPolicy history;
  ZiplistLimits ziplist;
  Duration request_id_ttl = Receipts::kDefaultLifetime;
  AccessFiles access;
  bool insecure = false;
  Limits limits{0, 0, 0, 0, std::chrono::milliseconds(250)};  // Zero: whatever suits the machine.
  LogFormat log_format = LogFormat::kText;
  LogLevel log_level = LogLevel::kInfo;

  bool clustered() const { return !postgres.connection.empty(); }
};

// Reads the command line and the RUNG_* variables. Exits after --help, --version or a mistake.
Flags ParseFlags(int argc, char** argv);

}  // namespace rung::service
