// What the commands for backups and undo share.
#pragma once

#include <google/protobuf/timestamp.pb.h>

#include <optional>
#include <string>

#include "cli/frame/options.h"
#include "core/base/time.h"
#include "storage/recovery.h"

namespace rung::cli {

// `--at`: a time, or how long ago.
CLI::Option* AddMoment(CLI::App& command, std::optional<google::protobuf::Timestamp>& target,
                       const std::string& help);

google::protobuf::Timestamp ToTimestamp(WallTime time);

// Passes each frame's effects to `apply`, and returns when the backup was started. Throws a Failure
// unless the whole file is sound.
WallTime ReadBackupFile(const std::string& path, const std::string& activity,
                        storage::EffectSink apply);

}  // namespace rung::cli
