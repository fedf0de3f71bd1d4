// rung demo: a made-up game, for seeing the console and the dashboards at work.
#pragma once

#include "cli/frame/command.h"

namespace rung::cli {

void AddDemoCommand(Commands& commands);

}  // namespace rung::cli
