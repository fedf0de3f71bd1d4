#pragma once

#include <string>
#include <vector>

#include "core/queue/tasks/task.h"
#include "service/engine/engine.h"

namespace rung::service {

std::vector<std::string> TakeTokens(std::vector<Delivery> deliveries);

// Gives back tasks that were leased but never sent, with no attempt spent. If the engine takes no
// more writes, they wait out their leases.
void ReleaseUnsent(Engine& engine, std::vector<std::string> tokens);

}  // namespace rung::service
