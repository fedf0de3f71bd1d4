#pragma once

#include <string>

#include "core/container/encoding.h"
#include "storage/checkpoint_policy.h"

namespace rung::service {

struct Flags {
  std::string listen = "127.0.0.1:7400";
  std::string metrics_listen = "127.0.0.1:7401";
  std::string resp_listen;  // Empty: no Redis port.
  std::string data_dir = "rung-data";
  bool in_memory = false;
  std::string restore;  // Empty: no backup to load.
  storage::CheckpointPolicy checkpoints;
  ZiplistLimits ziplist;
};

// Reads the command line and the RUNG_* variables. Exits after --help, --version or a mistake.
Flags ParseFlags(int argc, char** argv);

}  // namespace rung::service
