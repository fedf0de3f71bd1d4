#pragma once

#include <memory>

#include "absl/status/status.h"
#include "service/engine/engine.h"
#include "service/flags.h"
#include "storage/log/log.h"

namespace rung::service {

// Fills the engine from the data folder and from a backup, as the flags say. The log that it opens,
// if any, is left in `log`, and must outlive the engine. An error says what to do about it.
absl::Status LoadData(const Flags& flags, Engine& engine, std::unique_ptr<storage::Log>& log);

}  // namespace rung::service
