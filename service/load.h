#pragma once

#include <memory>
#include <optional>

#include "absl/status/status.h"
#include "service/cluster/node.h"
#include "service/cluster/node_reporter.h"
#include "service/engine/engine.h"
#include "service/flags.h"
#include "storage/log/record_log.h"

namespace rung::service {

// What keeps the engine's data. In memory there is none of it, and on a folder only the log.
struct Backing {
  std::unique_ptr<storage::RecordLog> log;
  std::optional<ClusterView> cluster;
  std::optional<NodeReporter> reporter;
  std::optional<Node> node;
};

// Fills the engine from the folder, database or backup that the flags name. Errors say what to do.
absl::Status LoadData(const Flags& flags, Engine& engine, Backing& backing);

// Says what to do about the error that the log thread ended with, if there was one.
absl::Status ExplainLogFailure(const absl::Status& status, const Backing& backing);

}  // namespace rung::service
